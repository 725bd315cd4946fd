// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/token.h"

#include <ctype.h>
#include <strings.h>

#include "arch/regs.h"
#include "base/text.h"
#include "dwarf/source-path.h"

#define DIGITS "0123456789"
#define MAX_STACK_SLOT 2048
#define MAX_ARG_NUMBER 64
#define MAX_ELEMENTS 4095
/* What ends a file's or a symbol's name, in which any other character may be. */
#define NOT_IN_NAMES TEXT_BLANKS "()]&|<>=!~^,"

size_t token__name_length(const char *text)
{
	size_t len = 0;

	while (isalnum((u8)text[len]) || text[len] == '_' || (u8)text[len] >= 0x80 ||
	       text__after(text + len, "::"))
		len += text[len] == ':' ? 2 : 1;
	return len;
}

/* Copies the letters, digits, '_' and any of ALSO at *AT, and moves past them. */
static char *take_word(const char **at, const char *also)
{
	const char *start = *at;

	while (isalnum((u8) * *at) || **at == '_' || (**at && strchr(also, **at)))
		++*at;
	return xstrndup(start, *at - start);
}

static bool unit_factor(const char *unit, u64 *factor)
{
	static const struct {
		const char *name;
		u64 factor;
	} units[] = {
		{ "", 1 },           { "ns", 1 },        { "us", 1000 },     { "ms", 1000000 },
		{ "s", 1000000000 }, { "k", 1 << 10 },   { "kb", 1 << 10 },  { "kib", 1 << 10 },
		{ "m", 1 << 20 },    { "mb", 1 << 20 },  { "mib", 1 << 20 }, { "g", 1 << 30 },
		{ "gb", 1 << 30 },   { "gib", 1 << 30 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		*factor = units[i].factor;
		if (strcasecmp(unit, units[i].name) == 0)
			return true;
	}
	return false;
}

bool token__to_number(const char *text, u64 *value)
{
	unsigned __int128 total = 0, divisor = 1;
	size_t len = strspn(text, DIGITS);
	const char *unit = text + len;
	u64 factor;

	if (strncasecmp(text, "0x", 2) == 0 || (text[0] == '0' && !*unit))
		return text__c_to_u64(text, value);
	if (*unit == '.')
		unit += 1 + strspn(unit + 1, DIGITS);
	if (!len || unit - text > 24 || !unit_factor(unit, &factor))
		return false;
	for (const char *at = text; at < unit; at++) {
		if (*at != '.')
			total = 10 * total + (*at - '0');
		if (at > text + len)
			divisor *= 10;
	}
	total *= factor;
	*value = total / divisor;
	return total % divisor == 0 && total / divisor <= UINT64_MAX;
}

/* As in C: the first type that holds it, of those that its suffix and its base allow. */
static struct value_type number_type(u64 value, const char *suffix, bool is_decimal)
{
	bool is_unsigned = strpbrk(suffix, "uU"), is_long = strpbrk(suffix, "lL");

	if (value > (is_unsigned || !is_decimal ? UINT32_MAX : INT32_MAX))
		is_long = true;
	is_unsigned |= value > (is_long ? INT64_MAX : INT32_MAX);
	return (struct value_type){ .kind = is_unsigned ? VALUE_UNSIGNED : VALUE_SIGNED,
				    .size = is_long ? 8 : 4 };
}

static struct error *read_number(const char **at, struct expr *number)
{
	const char *end = *at;
	__autofree char *word = take_word(&end, ".");
	size_t len = strlen(word);
	__autofree char *digits = NULL;
	u64 value;

	while (strchr("uUlL", word[len - 1]) && strlen(word) - len < 3)
		len--;
	digits = xstrndup(word, len);
	if (!token__to_number(digits, &value))
		return error__hint(
			error__new(EINVAL, "'%s' is not a whole number of 64 bits", word),
			"numbers are written as 4096, 0x1f, 010, 4k or 1.5ms");
	number->op = EXPR_NUMBER;
	number->value = (s64)value;
	number->suffix.type = number_type(value, word + len, word[0] != '0' || word[1] == '.');
	*at = end;
	return NULL;
}

/* With or without a sign. A value past 2^63 wraps, as an address does. */
static bool take_offset(const char **at, s64 *value)
{
	bool negative = **at == '-';
	const char *end = *at + (negative || **at == '+');
	__autofree char *word = take_word(&end, "");
	u64 magnitude;

	if (!text__c_to_u64(word, &magnitude))
		return false;
	*value = (s64)(negative ? -magnitude : magnitude);
	*at = end;
	return true;
}

static struct error *read_quoted(const char **at, struct expr *quoted)
{
	const char *end = *at + 1;

	for (; *end && *end != **at; end++)
		end += *end == '\\' && end[1];
	if (!*end)
		return error__new(EINVAL, "this quote is not closed");
	quoted->op = EXPR_QUOTED;
	*at = end + 1;
	return NULL;
}

/* AT is past a backslash. Returns how many characters the escape has from there; 0 if it is none.
 */
static size_t read_c_escape(const char *at, char *value)
{
	static const char letters[] = "nrt0", meanings[] = "\n\r\t";
	const char *letter = strchr(letters, *at);

	if (*at == 'x' && isxdigit((u8)at[1]) && isxdigit((u8)at[2])) {
		*value = (char)strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
		return 3;
	}
	if (letter)
		*value = meanings[letter - letters];
	return !!letter;
}

void token__unquote(const char *quoted, enum text_escapes escapes, struct strbuf *out)
{
	for (const char *at = quoted + 1; at[1]; at++) {
		char ch = *at;

		if (ch == '\\' && (at[1] == *quoted || at[1] == '\\')) {
			if (at[1] == '\\' && escapes == ESCAPES_GLOB)
				strbuf__addch(out, '\\');
			ch = *++at;
		} else if (ch == '\\' && escapes == ESCAPES_C) {
			at += read_c_escape(at + 1, &ch);
		}
		strbuf__addch(out, ch);
	}
}

/* Makes LEAF the memory at OFFSET from what it was. */
static void read_through(struct expr **leaf, s64 offset, bool is_stack_slot)
{
	*leaf = expr__new(EXPR_READ, *leaf, "%s", "");
	(*leaf)->value = offset;
	(*leaf)->is_stack_slot = is_stack_slot;
}

static struct error *find_task_value(const char *name, struct expr *leaf)
{
	STRBUF(known);

	leaf->kind = ARG_TASK;
	for (leaf->value = 0; leaf->value < NR_TASK_VALUES; leaf->value++) {
		if (streq(name, task_value__name(leaf->value)))
			return NULL;
		strbuf__addf(&known, "%s, ", task_value__name(leaf->value));
	}
	return error__hint(
		error__new(EINVAL, "there is no '%s'", name),
		"there are $retval, $argN, $stack, $stackN, $duration, $comm, %s$params and $vars",
		known.data);
}

static struct error *find_special(const char *name, struct expr **result)
{
	struct expr *leaf = *result;
	const char *rest;
	u64 number;

	if (streq(name, "$retval")) {
		leaf->kind = ARG_RETVAL;
	} else if (streq(name, "$params") || streq(name, "$vars")) {
		leaf->kind = name[1] == 'p' ? ARG_PARAMS : ARG_VARS;
	} else if (streq(name, "$duration")) {
		leaf->kind = ARG_DURATION;
	} else if (strcasecmp(name, "$comm") == 0) {
		leaf->kind = ARG_COMM;
	} else if ((rest = text__after(name, "$arg"))) {
		if (!text__to_u64(rest, &number) || !number || number > MAX_ARG_NUMBER)
			return error__new(EINVAL, "arguments are numbered from $arg1 to $arg%d",
					  MAX_ARG_NUMBER);
		leaf->kind = ARG_NUMBERED;
		leaf->value = (s64)number;
	} else if ((rest = text__after(name, "$stack"))) {
		leaf->kind = ARG_REGISTER;
		leaf->value = arch__sp_reg();
		if (!*rest)
			return NULL;
		if (!text__to_u64(rest, &number) || number > MAX_STACK_SLOT)
			return error__new(EINVAL, "slots are numbered from $stack0 to $stack%d",
					  MAX_STACK_SLOT);
		read_through(result, 8 * (s64)number, true);
	} else {
		return find_task_value(name, leaf);
	}
	return NULL;
}

static struct error *find_register(const char *name, struct expr *leaf)
{
	STRBUF(known);

	leaf->kind = ARG_REGISTER;
	leaf->value = arch__reg_by_name(name);
	if (leaf->value >= 0)
		return NULL;
	for (unsigned int reg = 0; arch__reg_name(reg); reg++)
		strbuf__addf(&known, " %%%s", arch__reg_name(reg));
	return error__hint(error__new(EINVAL, "probes cannot see a register '%%%s'", name),
			   "they see%s", strbuf__str(&known));
}

static struct error *read_marked_name(const char **at, struct expr **leaf)
{
	const char *end = *at + 1;
	__autofree char *word = take_word(&end, "");
	__autofree char *special = xasprintf("$%s", word);

	TRY(**at == '$' ? find_special(special, leaf) : find_register(word, *leaf));
	*at = end;
	return NULL;
}

/* Up to one of ENDS or NOT_IN_NAMES, or a lone colon. */
static size_t odd_name_length(const char *text, const char *ends)
{
	size_t len = 0;

	while (text[len] && !strchr(ends, text[len]) && !strchr(NOT_IN_NAMES, text[len])) {
		bool is_pair = text__after(text + len, "::") || text__after(text + len, "->");

		if (text[len] == ':' && !is_pair)
			break;
		len += 1 + is_pair;
	}
	return len;
}

/* Members, indexes and operators may follow a file's name. Returns the length of the name alone. */
static size_t file_length(const char *text)
{
	__autofree char *file = xstrndup(text, odd_name_length(text, "@"));

	/* "x@parser.y.c" is a file's name, though it could be read as the member c. */
	if (source_path__has_source_suffix(file) && !strstr(file, "->") && !strchr(file, '['))
		return strlen(file);
	for (const char *at = file; *at; at++) {
		__autofree char *name = xstrndup(file, at - file);

		if (strchr(".[-+*/%?", *at) && source_path__has_source_suffix(name))
			return at - file;
	}
	return strlen(file);
}

bool token__is_place(const char *text, enum expr_op *op)
{
	const char *rest = text__after(text, "@exit") ?: text__after(text, "@user");
	__autofree char *file = rest ? xstrndup(text + 1, file_length(text + 1)) : NULL;

	if (!rest || token__name_length(rest) || *rest == '.' ||
	    source_path__has_source_suffix(file))
		return false;
	*op = text[1] == 'e' ? EXPR_AT_EXIT : EXPR_AT_USER;
	return true;
}

struct error *token__read_file(const char **at, char **file)
{
	free(*file);
	*file = xstrndup(*at + 1, file_length(*at + 1));
	if (!strchr(*file, '.'))
		return error__new(EINVAL, "'@%s' is neither @user, @exit nor a source file", *file);
	*at += 1 + strlen(*file);
	return NULL;
}

/* @ADDRESS, @+FILE_OFFSET or @SYMBOL[+-OFFSET][@FILE]: the memory there. */
static struct error *read_memory(const char **at, struct expr **result)
{
	struct expr *leaf = *result;
	bool is_read = false;
	enum expr_op place;
	s64 offset = 0;

	++*at;
	if (isdigit((u8) * *at) || **at == '+') {
		leaf->kind = **at == '+' ? ARG_FILE_OFFSET : ARG_IMMEDIATE;
		is_read = take_offset(at, &leaf->value);
	} else if (odd_name_length(*at, "+-@[*?")) {
		leaf->kind = ARG_SYMBOL;
		leaf->symbol = xstrndup(*at, odd_name_length(*at, "+-@[*?"));
		*at += strlen(leaf->symbol);
		is_read = !**at || !strchr("+-", **at) || !isdigit((u8)(*at)[1]) ||
			  take_offset(at, &offset);
		if (is_read && **at == '@' && !token__is_place(*at, &place))
			TRY(token__read_file(at, &leaf->file));
	}
	if (!is_read)
		return error__new(EINVAL, "expected @SYMBOL[+OFFSET], @ADDRESS or @+FILE_OFFSET");
	read_through(result, offset, false);
	return NULL;
}

static struct error *read_any(const char **at, struct expr **result)
{
	size_t len = token__name_length(*at);
	struct expr *leaf = *result;

	switch (**at) {
	case '$':
	case '%':
		return read_marked_name(at, result);
	case '@':
		return read_memory(at, result);
	case '"':
	case '\'':
		return read_quoted(at, leaf);
	case '\\':
		++*at;
		leaf->kind = ARG_IMMEDIATE;
		return take_offset(at, &leaf->value) ?
			       NULL :
			       error__new(EINVAL, "the constant '%s' is not a number", *at);
	default:
		if (isdigit((u8) * *at))
			return read_number(at, leaf);
		if (!len)
			return error__new(EINVAL, "a value must come here");
		leaf->symbol = xstrndup(*at, len);
		*at += len;
		return NULL;
	}
}

struct error *token__read_operand(const char **at, struct expr **operand)
{
	const char *start = *at;

	*operand = expr__new(EXPR_LEAF, NULL, "%s", "");
	TRY(read_any(at, operand));
	for (struct expr *part = *operand; part; part = part->operands[0]) {
		free(part->text);
		part->text = xstrndup(start, *at - start);
	}
	return NULL;
}

bool token__is_read(const char *text)
{
	if (*text != '+' && *text != '-')
		return false;
	text += 1 + (text[1] == 'u');
	return isdigit((u8)*text) && text[token__name_length(text)] == '(';
}

struct error *token__read_offset(const char **at, struct expr *read)
{
	const char *end = *at + 1 + ((*at)[1] == 'u');

	if (!take_offset(&end, &read->value) || (u64)read->value > INT32_MAX)
		return error__new(EINVAL, "the offset is not a 32-bit number");
	read->op = EXPR_READ;
	read->user_memory = (*at)[1] == 'u';
	if (**at == '-')
		read->value = -read->value;
	*at = end + 1;
	return NULL;
}

/* *AT is past the "b". */
static struct error *read_bits(const char **at, struct type_suffix *suffix)
{
	s64 width, first, size;

	if (!take_offset(at, &width) || **at != '@' || (++*at, !take_offset(at, &first)) ||
	    **at != '/' || (++*at, !take_offset(at, &size)) || size < 8 || size > 64 ||
	    (size & (size - 1)) || width <= 0 || width > size || first < 0 || first > size - width)
		return error__new(
			EINVAL,
			"a bit-field is bWIDTH@FIRST/SIZE, and lies within SIZE bits: 8, 16, 32 or 64");
	*suffix = (struct type_suffix){ .cast = CAST_BITS,
					.type = { .kind = VALUE_UNSIGNED, .size = size / 8 },
					.bit_first = first,
					.bit_width = width };
	return NULL;
}

static bool find_type(const char *name, struct type_suffix *suffix)
{
	static const struct {
		const char *name;
		enum arg_cast cast;
		enum value_kind kind;
		u32 size;
	} types[] = {
		{ "u", CAST_KIND, VALUE_UNSIGNED, 0 },
		{ "s", CAST_KIND, VALUE_SIGNED, 0 },
		{ "x", CAST_KIND, VALUE_HEX, 0 },
		{ "be16", CAST_BIG_ENDIAN, VALUE_UNSIGNED, 2 },
		{ "be32", CAST_BIG_ENDIAN, VALUE_UNSIGNED, 4 },
		{ "be64", CAST_BIG_ENDIAN, VALUE_UNSIGNED, 8 },
		{ "string", .cast = CAST_STRING },
		{ "ustring", .cast = CAST_USTRING },
		{ "errno", .cast = CAST_ERRNO },
		{ "ip", .cast = CAST_IP },
		{ "sockaddr", .cast = CAST_SOCKADDR },
		{ "symbol", .cast = CAST_SYMBOL },
		{ "path", .cast = CAST_PATH },
		{ "syscall", .cast = CAST_SYSCALL },
		{ "argv", .cast = CAST_ARGV },
		{ "struct", .cast = CAST_WHOLE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!streq(name, types[i].name))
			continue;
		suffix->cast = types[i].cast;
		suffix->type = (struct value_type){ .kind = types[i].kind, .size = types[i].size };
		return true;
	}
	suffix->cast = CAST_TYPE;
	return value_type__parse(name, &suffix->type);
}

static struct error *read_count(const char **at, struct type_suffix *suffix)
{
	s64 count;

	if (suffix->cast != CAST_TYPE && suffix->cast != CAST_STRING &&
	    suffix->cast != CAST_USTRING)
		return error__new(EINVAL, "an array is of strings, or of a type such as u8 or s32");
	++*at;
	if (!take_offset(at, &count) || **at != ']' || count < 1 ||
	    count > MAX_ELEMENTS / (suffix->type.size ?: 1))
		return error__new(EINVAL, "an array is :TYPE[COUNT], and has 1 to %d bytes",
				  MAX_ELEMENTS);
	++*at;
	suffix->count = count;
	return NULL;
}

struct error *token__read_type(const char **at, struct type_suffix *suffix)
{
	const char *end = *at;
	__autofree char *name = take_word(&end, "");

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((u8)*letter);
	if (*name == 'b' && isdigit((u8)name[1])) {
		++*at;
		return read_bits(at, suffix);
	}
	if (!find_type(name, suffix))
		return error__hint(
			error__new(EINVAL, "there is no type '%s'", name),
			"the types are u8 to u64, s8 to s64, x8 to x64, u, s, x, string, ustring, bWIDTH@FIRST/SIZE, "
			"be16, be32, be64, errno, ip, sockaddr, symbol, path, syscall, argv and struct");
	*at = end;
	return **at == '[' ? read_count(at, suffix) : NULL;
}
