/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_BTF_VALUE_H
#define PERF_BPF_PRINT_BTF_VALUE_H

/* Prints data by its BTF type. */

#include <bpf/btf.h>

#include "print/symbolizer.h"

/* The types of perf-bpf.h that are printed as symbols and as bars. */
#define BTF_VALUE_STACK "perf_stack"
#define BTF_VALUE_WHOLE_STACK "perf_whole_stack"
#define BTF_VALUE_HISTOGRAM "perf_hist"

struct btf_value {
	const struct btf *btf; /* or NULL: the data is then a number if it has the size of one */
	u32 type_id;
	const void *data;
	size_t size;
	/* Copies for more CPUs, `stride` bytes apart. Their numbers are added up. */
	size_t nr_copies, stride;
};

struct btf_printer {
	struct strbuf *out;
	bool json;
	struct symbolizer *symbolizer; /* or NULL */
	u64 time_ns;                   /* for the symbolizer */
	/* Text only: stacks and histograms, which the caller puts at the end of the line. */
	struct strbuf *below;
};

void btf_value__print(const struct btf_value *value, const struct btf_printer *printer);
/* Of a map. Its text does not end at a NUL that other bytes follow. */
void btf_value__print_key(const struct btf_value *value, const struct btf_printer *printer);
/* The members of a struct as print__key() does it, with no braces; anything else as "value". */
void btf_value__print_members(const struct btf_value *value, const struct btf_printer *printer);
/* Whether it is a struct that ends in a flexible array. */
bool btf_value__is_open_ended(const struct btf_value *value);
/*
 * Gives each perf_whole_stack in VALUE the ID that stack_counter__first_id() has for it. DATA is
 * VALUE's own, for writing. Returns whether there was any.
 */
bool btf_value__unify_stacks(const struct btf_value *value, char *data,
			     const struct symbolizer *symbolizer);
/* The number that a value is, or the total of a histogram, or else the first number in it. */
s64 btf_value__weight(const struct btf_value *value);

#endif
