/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_STRBUF_H
#define PERF_BPF_BASE_STRBUF_H

/* A growable run of bytes, always followed by a NUL. A zeroed one is empty. */

#include "base/alloc.h"

struct strbuf {
	char *data; /* NULL until something is added: see strbuf__str() */
	size_t len, cap;
};

#define STRBUF(name) __cleanup(strbuf__release) struct strbuf name = { 0 }

void strbuf__release(struct strbuf *buf);
/* Appends SIZE zero bytes and returns where they start. */
void *strbuf__extend(struct strbuf *buf, size_t size) __never_null;
void strbuf__add(struct strbuf *buf, const void *data, size_t size);
void strbuf__addstr(struct strbuf *buf, const char *text);
void strbuf__addch(struct strbuf *buf, char ch);
void strbuf__addf(struct strbuf *buf, const char *fmt, ...) __printf(2, 3);
/* Appends ITEM, after SEPARATOR unless the buffer is empty. */
void strbuf__add_item(struct strbuf *buf, const char *separator, const char *item);
/* In the host's byte order. */
void strbuf__add_u32(struct strbuf *buf, u32 value);
void strbuf__add_u64(struct strbuf *buf, u64 value);
/* Appends zero bytes up to a multiple of ALIGN. */
void strbuf__pad(struct strbuf *buf, size_t align);
void strbuf__truncate(struct strbuf *buf, size_t len);
/* The caller frees the result; BUF is left empty. */
char *strbuf__detach(struct strbuf *buf) __never_null;

static inline const char *strbuf__str(const struct strbuf *buf)
{
	return buf->data ?: "";
}

#endif
