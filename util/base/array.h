/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_ARRAY_H
#define PERF_BPF_BASE_ARRAY_H

/* Growable arrays. A zeroed one is empty; growing one moves its elements. */

#include <string.h>

#include "base/alloc.h"

#define DEFINE_ARRAY(tag, type)  \
	struct tag {             \
		typeof(type) *v; \
		size_t nr, cap;  \
	}

/* An array without a tag, for a member or a local that is never passed to a function. */
#define ARRAY(type) DEFINE_ARRAY(, type)

/* Appends a zeroed element and returns its address. */
#define array__push(array)                                                     \
	({                                                                     \
		__auto_type _a = (array);                                      \
		if (_a->nr == _a->cap) {                                       \
			_a->cap = _a->cap ? 2 * _a->cap : 4;                   \
			_a->v = xreallocarray(_a->v, _a->cap, sizeof(*_a->v)); \
		}                                                              \
		(typeof(_a->v))memset(&_a->v[_a->nr++], 0, sizeof(*_a->v));    \
	})

#define array__add(array, ...)                            \
	({                                                \
		typeof(*(array)->v) _value = __VA_ARGS__; \
		*array__push(array) = _value;             \
	})

/* Declares POS, a pointer to each element in turn. */
#define array__for_each(pos, array) \
	for (typeof(*(array)->v) *pos = (array)->v; pos && pos < (array)->v + (array)->nr; pos++)

#define array__sort(array, cmp)                                                   \
	do {                                                                      \
		if ((array)->nr > 1)                                              \
			qsort((array)->v, (array)->nr, sizeof(*(array)->v), cmp); \
	} while (0)

#define array__release(array)                   \
	do {                                    \
		free((array)->v);               \
		(array)->v = NULL;              \
		(array)->nr = (array)->cap = 0; \
	} while (0)

/* For an array on the stack whose elements own nothing: `v` is its first member. */
#define __autoarray __cleanup(freep)

#endif
