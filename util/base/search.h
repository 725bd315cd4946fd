/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_SEARCH_H
#define PERF_BPF_BASE_SEARCH_H

#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

/* For qsort() and bsearch(), on arrays of u64 and of char pointers. */
static inline int compare_u64(const void *a, const void *b)
{
	return compare(*(const u64 *)a, *(const u64 *)b);
}

static inline int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/*
 * A binary search of the NR elements at BASE. BEFORE is a test of the element that POS points to,
 * true for those at the start and false for the rest. Gives the number for which it is true.
 */
#define search__partition(base, nr, pos, before)                    \
	({                                                          \
		size_t _low = 0, _high = (nr);                      \
		while (_low < _high) {                              \
			size_t _middle = _low + (_high - _low) / 2; \
			__auto_type pos = &(base)[_middle];         \
			if (before)                                 \
				_low = _middle + 1;                 \
			else                                        \
				_high = _middle;                    \
		}                                                   \
		_low;                                               \
	})

#define array__partition(array, pos, before) search__partition((array)->v, (array)->nr, pos, before)

/* The element of a sorted array that CMP finds equal to *KEY; or NULL. */
#define array__search(array, key, cmp)                                           \
	((array)->nr ? (typeof((array)->v))bsearch(key, (array)->v, (array)->nr, \
						   sizeof(*(array)->v), cmp) :   \
		       NULL)

#endif
