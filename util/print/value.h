/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_VALUE_H
#define PERF_BPF_PRINT_VALUE_H

/*
 * Prints what a fetch gave, by its type and style. Lines, tables and perf.data all get their text
 * here. Whatever the bytes are, the result is safe on a terminal, or is valid JSON.
 */

#include "print/symbolizer.h"
#include "probe/model/probe-event.h"

enum notation {
	NOTATION_TEXT,
	NOTATION_BARE, /* the same, but a value that is one string has no quotes */
	NOTATION_JSON,
};

struct value_printer {
	struct strbuf *out;
	enum notation notation;

	/* For SHOW_SYMBOL. Without a symbolizer, addresses are printed as numbers. */
	struct symbolizer *symbolizer;
	pid_t pid;
	u64 time_ns;
};

/*
 * DATA is a number of the type's size, or the copy of a string. Returns whether the value, or text
 * in it, was cut. Text shows that with "...", but JSON leaves it to the caller.
 */
bool value_printer__print(const struct value_printer *printer, struct value_type type,
			  const struct value_style *style, const void *data, size_t size);
/* For a value that could not be read. */
void value_printer__print_fault(const struct value_printer *printer);
/* Whether its values have addresses to name, for which the machine must follow mappings. */
bool probe_event__has_symbols(const struct probe_event *probe);

#endif
