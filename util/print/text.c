// SPDX-License-Identifier: GPL-2.0-only
#include "print/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

#define MAX_DIGITS 20

static const char hex_digits[] = "0123456789abcdef";

void print__padded(struct strbuf *out, u64 value, size_t width, char fill)
{
	char digits[MAX_DIGITS], *end = digits + sizeof(digits), *at = end;

	do
		*--at = (char)('0' + value % 10);
	while (value /= 10);
	while (at > digits && (size_t)(end - at) < width)
		*--at = fill;
	strbuf__add(out, at, end - at);
}

void print__u64(struct strbuf *out, u64 value)
{
	print__padded(out, value, 0, ' ');
}

void print__s64(struct strbuf *out, s64 value)
{
	if (value < 0)
		strbuf__addch(out, '-');
	print__u64(out, value < 0 ? -(u64)value : (u64)value);
}

void print__hex(struct strbuf *out, u64 value)
{
	char digits[MAX_DIGITS], *end = digits + sizeof(digits), *at = end;

	do
		*--at = hex_digits[value & 15];
	while (value >>= 4);
	*--at = 'x';
	*--at = '0';
	strbuf__add(out, at, end - at);
}

void print__float(struct strbuf *out, double value, size_t size, bool json)
{
	bool is_narrow = size == sizeof(float);
	char text[32];

	for (int digits = is_narrow ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (is_narrow ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value)
			break;
	}
	strbuf__addf(out, json && !isfinite(value) ? "\"%s\"" : "%s", text);
}

double print__load_float(const void *data, size_t size)
{
	union {
		float narrow;
		double wide;
	} value = { .wide = 0 };

	memcpy(&value, data, min(size, sizeof(value)));
	return size == sizeof(float) ? value.narrow : value.wide;
}

void print__s128(struct strbuf *out, __int128 value)
{
	const u64 step = 10000000000000000000ULL;
	unsigned __int128 size = value < 0 ? -value : value;

	if (value < 0)
		strbuf__addch(out, '-');
	if (size >= step)
		print__u64(out, size / step);
	print__padded(out, size % step, size >= step ? 19 : 0, '0');
}

/* Each of UNITS, which end with NULL, is FACTOR times the one before. */
static void print_scaled(struct strbuf *out, __int128 number, const char *const *units,
			 double factor)
{
	double value = (double)(number < 0 ? -number : number);
	size_t unit = 0;

	for (; value >= 999.5 && units[unit + 1]; unit++)
		value /= factor;
	strbuf__addf(out, "%s%.*f%s", number < 0 ? "-" : "",
		     !unit || value >= 99.95 ? 0 :
		     value >= 9.995          ? 1 :
					       2,
		     value, units[unit]);
}

void print__duration(struct strbuf *out, __int128 ns)
{
	print_scaled(out, ns, (const char *const[]){ "ns", "us", "ms", "s", NULL }, 1000);
}

void print__with_prefix(struct strbuf *out, __int128 value)
{
	static const char *const prefixes[] = { "", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", NULL };

	print_scaled(out, value, prefixes, 1024);
}

static bool is_plain(char ch)
{
	return ch >= ' ' && ch <= '~' && ch != '"' && ch != '\\';
}

/* Takes the run of bytes above ASCII at TEXT, and returns its length. */
static size_t add_non_ascii(struct strbuf *out, const char *text, size_t max_len, bool json)
{
	__autofree char *run = NULL, *safe = NULL;
	size_t len = 0;

	while (len < max_len && (u8)text[len] >= 0x80)
		len++;
	run = xstrndup(text, len);
	safe = text__escape(run);
	for (const char *at = safe; *at; at++) {
		if (json && *at == '\\')
			strbuf__addch(out, '\\');
		strbuf__addch(out, *at);
	}
	return len;
}

static void add_escaped(struct strbuf *out, const char *text, size_t len, bool json, bool is_utf8)
{
	static const char special[] = "\"\\\n\r\t", letters[] = "\"\\nrt";

	for (size_t at = 0; at < len;) {
		size_t start = at;
		const char *known;

		while (at < len && is_plain(text[at]))
			at++;
		strbuf__add(out, text + start, at - start);
		if (at == len)
			break;
		if ((u8)text[at] >= 0x80 && is_utf8) {
			at += add_non_ascii(out, text + at, len - at, json);
			continue;
		}
		known = text[at] ? strchr(special, text[at]) : NULL;
		if (known) {
			strbuf__addch(out, '\\');
			strbuf__addch(out, letters[known - special]);
		} else {
			strbuf__addstr(out, json ? "\\u00" : "\\x");
			print__bytes(out, text + at, 1, false);
		}
		at++;
	}
}

void print__escaped(struct strbuf *out, const char *text, size_t len, bool json)
{
	add_escaped(out, text, len, json, true);
}

void print__escaped_bytes(struct strbuf *out, const char *bytes, size_t size, bool json)
{
	add_escaped(out, bytes, size, json, false);
}

void print__chars(struct strbuf *out, const char *text, size_t len, bool json)
{
	strbuf__addch(out, '"');
	print__escaped(out, text, len, json);
	strbuf__addch(out, '"');
}

void print__string(struct strbuf *out, const char *text, size_t max_len, bool json)
{
	print__chars(out, text, strnlen(text, max_len), json);
}

void print__name(struct strbuf *out, const char *name, bool json)
{
	if (json)
		print__string(out, name, strlen(name), true);
	else
		print__escaped(out, name, strlen(name), false);
}

void print__bytes(struct strbuf *out, const void *data, size_t size, bool json)
{
	if (json)
		strbuf__addch(out, '"');
	for (const u8 *byte = data; size--; byte++) {
		strbuf__addch(out, hex_digits[*byte >> 4]);
		strbuf__addch(out, hex_digits[*byte & 15]);
	}
	if (json)
		strbuf__addch(out, '"');
}

void print__key(struct strbuf *out, const char *key, bool json)
{
	if (out->len && out->data[out->len - 1] != '{')
		strbuf__addch(out, json ? ',' : ' ');
	print__name(out, key, json);
	strbuf__addch(out, json ? ':' : '=');
}

u64 print__load(const void *data, size_t size, bool is_signed)
{
	unsigned int spare = 64 - 8 * size;
	u64 value = 0;

	memcpy(&value, data, size);
	return is_signed && size ? (u64)((s64)(value << spare) >> spare) : value;
}

u64 print__load_bits(const void *data, u64 first_bit, u32 nr_bits, bool is_signed)
{
	unsigned __int128 wide = 0;
	u64 word;

	memcpy(&wide, (const char *)data + first_bit / 8, DIV_ROUND_UP(first_bit % 8 + nr_bits, 8));
	word = (u64)(wide >> first_bit % 8) << (64 - nr_bits);
	return is_signed ? (u64)((s64)word >> (64 - nr_bits)) : word >> (64 - nr_bits);
}
