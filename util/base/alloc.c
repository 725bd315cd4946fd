// SPDX-License-Identifier: GPL-2.0-only
#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/exit-status.h"

static void *or_exit(void *ptr)
{
	if (!ptr) {
		fputs("error: out of memory\n", stderr);
		_exit(EXIT_TOOL_FAILED);
	}
	return ptr;
}

void *xmalloc(size_t size)
{
	return or_exit(malloc(size ?: 1));
}

void *xzalloc(size_t size)
{
	return xcalloc(1, size);
}

void *xcalloc(size_t nr, size_t size)
{
	return or_exit(calloc(nr ?: 1, size ?: 1));
}

void *xreallocarray(void *ptr, size_t nr, size_t size)
{
	return or_exit(reallocarray(ptr, nr ?: 1, size ?: 1));
}

void *xcalloc_dense(size_t nr, size_t size)
{
	const uintptr_t huge_page = 2 << 20;
	void *ptr = xcalloc(nr, size);
	uintptr_t start = round_up((uintptr_t)ptr, huge_page), end = (uintptr_t)ptr + nr * size;

	if (end >= start + huge_page)
		madvise((void *)start, (end - start) / huge_page * huge_page, MADV_HUGEPAGE);
	return ptr;
}

void *xmemdup(const void *src, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, src, size) : copy;
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
	return or_exit(strndup(text, len));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text;

	return or_exit(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}
