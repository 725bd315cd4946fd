/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_ALLOC_H
#define PERF_BPF_BASE_ALLOC_H

/* Allocation that cannot fail (it exits), and release that follows scope. */

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/compiler.h"

#define __never_null __attribute__((returns_nonnull))

void *xmalloc(size_t size) __never_null;
void *xzalloc(size_t size) __never_null;
void *xcalloc(size_t nr, size_t size) __never_null;
void *xreallocarray(void *ptr, size_t nr, size_t size) __never_null;
/* Like xcalloc(), for a large array that is about to be filled: it spares most page faults. */
void *xcalloc_dense(size_t nr, size_t size) __never_null;
void *xmemdup(const void *src, size_t size) __never_null;
char *xstrdup(const char *text) __never_null;
char *xstrndup(const char *text, size_t len) __never_null;
char *xasprintf(const char *fmt, ...) __printf(1, 2) __never_null;
char *xvasprintf(const char *fmt, va_list args) __printf(1, 0) __never_null;

static inline void freep(void *ptr)
{
	free(*(void **)ptr);
}

static inline void closep(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

#define __autofree __cleanup(freep)
#define __autoclose __cleanup(closep)

/* Defines FN##p, for __cleanup(), from a destructor FN(TYPE *). */
#define DEFINE_CLEANUP(fn, type)                                    \
	static inline __maybe_unused void fn##p(typeof(type) **ptr) \
	{                                                           \
		if (*ptr)                                           \
			fn(*ptr);                                   \
	}

/* Hand a value over, so that the cleanup of its scope leaves it alone. */
#define take_ptr(ptr)                       \
	({                                  \
		__auto_type _taken = (ptr); \
		(ptr) = NULL;               \
		_taken;                     \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#endif
