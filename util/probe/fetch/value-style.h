/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_FETCH_VALUE_STYLE_H
#define PERF_BPF_PROBE_FETCH_VALUE_STYLE_H

/* What the source says about a value beyond its size and sign: how people would write it. */

#include "base/array.h"

struct enumerator {
	char *name;
	u64 value;
};

/* A zeroed one says nothing. */
struct value_style {
	bool is_number;   /* not an address, and not raw bits */
	bool is_float;    /* its bits are fetched as they are */
	u8 float_size;    /* 4 or 8 if it is a float or a double, the same at every site; else 0 */
	bool is_text;     /* asked for as a string, it is characters or a pointer to them */
	bool is_constant; /* and every pointer on the way to them is one to const */
	u64 max_length;   /* of the text in an array, which has no NUL when it is full; or 0 */
	ARRAY(struct enumerator) names;
};

void value_style__add(struct value_style *style, const char *name, u64 value);
/* Compares the low SIZE bytes. NULL if VALUE has no name. */
const char *value_style__name(const struct value_style *style, u64 value, u32 size);
/* For binary floating point of SIZE bytes. */
void value_style__set_float(struct value_style *style, u64 size);
/* Keeps in STYLE only what OTHER says too. */
void value_style__merge(struct value_style *style, const struct value_style *other);
void value_style__release(struct value_style *style);

#endif
