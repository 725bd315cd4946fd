// SPDX-License-Identifier: GPL-2.0-only
#include "base/strbuf.h"

#include <string.h>

void strbuf__release(struct strbuf *buf)
{
	free(buf->data);
	*buf = (struct strbuf){ 0 };
}

static char *grow(struct strbuf *buf, size_t size)
{
	if (size >= buf->cap - buf->len) {
		buf->cap = max(2 * buf->cap, buf->len + size + 64);
		buf->data = xreallocarray(buf->data, buf->cap, 1);
	}
	buf->len += size;
	buf->data[buf->len] = '\0';
	return buf->data + buf->len - size;
}

void *strbuf__extend(struct strbuf *buf, size_t size)
{
	return memset(grow(buf, size), 0, size);
}

void strbuf__add(struct strbuf *buf, const void *data, size_t size)
{
	if (size)
		memcpy(grow(buf, size), data, size);
}

void strbuf__addstr(struct strbuf *buf, const char *text)
{
	strbuf__add(buf, text, strlen(text));
}

void strbuf__addch(struct strbuf *buf, char ch)
{
	*grow(buf, 1) = ch;
}

void strbuf__addf(struct strbuf *buf, const char *fmt, ...)
{
	__autofree char *text = NULL;
	va_list args;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	strbuf__addstr(buf, text);
}

void strbuf__add_item(struct strbuf *buf, const char *separator, const char *item)
{
	if (buf->len)
		strbuf__addstr(buf, separator);
	strbuf__addstr(buf, item);
}

void strbuf__add_u32(struct strbuf *buf, u32 value)
{
	strbuf__add(buf, &value, sizeof(value));
}

void strbuf__add_u64(struct strbuf *buf, u64 value)
{
	strbuf__add(buf, &value, sizeof(value));
}

void strbuf__pad(struct strbuf *buf, size_t align)
{
	strbuf__extend(buf, round_up(buf->len, align) - buf->len);
}

void strbuf__truncate(struct strbuf *buf, size_t len)
{
	if (len < buf->len) {
		buf->len = len;
		buf->data[len] = '\0';
	}
}

char *strbuf__detach(struct strbuf *buf)
{
	char *text = buf->data ?: xstrdup("");

	*buf = (struct strbuf){ 0 };
	return text;
}
