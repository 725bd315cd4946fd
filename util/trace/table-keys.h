/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TABLE_KEYS_H
#define PERF_BPF_TRACE_TABLE_KEYS_H

/* The keys of a table's rows as they are printed. Rows whose keys print alike become one. */

#include "loader/shared/aggregate.h"
#include "print/symbolizer.h"

struct worded_row {
	const struct aggregate *aggregate;
	const struct aggregate_row *row;
	struct strlist keys; /* escaped for the output; a string has no quotes */
	char *stack;         /* as it is printed; or NULL */
	/* A bit for each key. In JSON, those in `quoted` need quotes. */
	u8 unread, cut, quoted;
};

_Static_assert(AGGREGATE_MAX_KEYS <= 8, "a worded row has a byte of bits");

DEFINE_ARRAY(worded_rows, struct worded_row);

/* Appends the rows of AGGREGATE, which has NR_KEYS keys. They borrow from it. */
void table_keys__word(const struct aggregate *aggregate, size_t nr_keys,
		      struct symbolizer *symbolizer, bool json, struct worded_rows *rows);
/* For a table by stack. Stacks that go through the same functions print alike. */
void worded_rows__name_stacks(struct worded_rows *rows, struct symbolizer *symbolizer, bool json);
void worded_rows__release(struct worded_rows *rows);

#endif
