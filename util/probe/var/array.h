/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_ARRAY_H
#define PERF_BPF_PROBE_VAR_ARRAY_H

/* Finds an element of an array whose indexes have bounds, as in Fortran and Ada. */

#include "probe/var/location.h"

#define ARRAY_MAX_RANK 15

/* An array or one of its elements. */
struct array_part {
	struct type type;
	u32 first_bit, nr_bits; /* NR_BITS is 0 unless it is packed into part of a byte or word */
};

/* The number of indexes that TYPE takes at this site; 0 unless it is such an array. */
unsigned int bounded_array__rank(const struct site_frame *frame, struct type *type);
/*
 * Moves LOCATION and PART from the array to its element. There are as many INDEXES as its rank, in
 * the source's order. NAME is the array's, for errors.
 */
struct error *bounded_array__find_element(struct location *location, struct array_part *part,
					  const s64 *indexes, const char *name);

#endif
