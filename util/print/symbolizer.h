/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PRINT_SYMBOLIZER_H
#define PERF_BPF_PRINT_SYMBOLIZER_H

/* Names for the addresses of a run's processes, from its records of mappings, forks and execs. */

#include "event/evsel.h"
#include "event/sample.h"

/* For an address that belongs to no particular moment. */
#define SYMBOLIZER_LATEST UINT64_MAX

struct code_address {
	pid_t pid;
	u64 time_ns, addr;
	bool is_return; /* it follows a call, and so may lie just past its function */
};

/* The strings are valid until the symbolizer is used again. */
struct code_name {
	const char *function; /* demangled; or NULL */
	const char *module;   /* a path, "[kernel]" or "[jit]"; or NULL */
	u64 offset;           /* from the function if there is one, or else in the file */
};

struct symbolizer;

struct symbolizer *symbolizer__new(void);
void symbolizer__delete(struct symbolizer *symbolizer);

/* Takes any record that is not a sample, in any order. */
void symbolizer__note(struct symbolizer *symbolizer, const struct perf_event_header *record,
		      const struct evsel *evsel);
/* Lets go of what only earlier addresses need, and of processes that have long been gone. */
void symbolizer__forget(struct symbolizer *symbolizer, u64 before_ns);

struct code_name symbolizer__name(struct symbolizer *symbolizer, struct code_address at);
/* False unless AT is in a mapped file. */
bool symbolizer__file_offset(const struct symbolizer *symbolizer, struct code_address at,
			     u64 *file_off);

/* "function+12 (libc.so.6)", or in JSON {"address", "function", "offset", "module"}. */
void symbolizer__print(struct symbolizer *symbolizer, struct code_address at, bool json,
		       struct strbuf *out);
/*
 * FRAMES, innermost first, may hold perf's context marks; AT gives the process and time. In text,
 * each is on a line of its own, after a newline. In JSON they are an array.
 */
void symbolizer__print_stack(struct symbolizer *symbolizer, struct code_address at,
			     const u64 *frames, size_t nr, bool json, struct strbuf *out);

#endif
