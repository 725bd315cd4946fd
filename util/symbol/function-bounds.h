/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_FUNCTION_BOUNDS_H
#define PERF_BPF_SYMBOL_FUNCTION_BOUNDS_H

/* Where the functions of a file start and end. Its CFI tells that even if it is stripped. */

#include "base/search.h"

struct function_bounds {
	ARRAY(u32) offsets; /* in the file, ascending */
};

/* Where the function, or the gap between two, that holds FILE_OFF starts. */
static inline u32 function_bounds__start(const struct function_bounds *bounds, u32 file_off)
{
	size_t nr_before = array__partition(&bounds->offsets, bound, *bound <= file_off);

	return nr_before ? bounds->offsets.v[nr_before - 1] : file_off;
}

#endif
