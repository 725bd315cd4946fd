/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_SAMPLING_H
#define PERF_BPF_EVENT_SAMPLING_H

/* When an event samples and what a sample holds: set by options, and overridden by terms. */

#include <time.h>

#include "event/evsel.h"
#include "event/spec.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
	CALL_GRAPH_BPF,
};

struct sampling {
	/* At most one is set. With neither, tracepoints sample each hit and others at 4000 Hz. */
	u64 freq_hz, period;
	/* Of the hits that a probe's program keeps, one in so many is a sample. 0 stands for 1. */
	u64 program_period;
	enum call_graph call_graph;
	u32 stack_size;   /* bytes of user stack for CALL_GRAPH_DWARF; 0 for the default */
	u32 max_stack;    /* frames; 0 for the kernel's limit */
	u64 branch_types; /* PERF_SAMPLE_BRANCH_*; 0 for no branch records */
	bool no_inherit;
	bool overwrite;
	bool with_cpu, with_address, with_raw, with_period;
	bool use_clock;
	clockid_t clock;
};

/* Parsers for options; each takes a struct sampling. */
struct error *sampling__parse_freq(void *sampling, const char *text);
struct error *sampling__parse_period(void *sampling, const char *text);
struct error *sampling__parse_call_graph(void *sampling, const char *text);
struct error *sampling__parse_clock(void *sampling, const char *text);
struct error *sampling__parse_branches(void *sampling, const char *text);

bool sampling__knows_term(const char *key);
struct error *sampling__set_term(struct sampling *sampling, const struct event_term *term);
/* Lists our terms, then OTHERS, which the caller knows. */
struct error *sampling__unknown_term(const char *key, bool has_rate, const char *others);

/* Fills in the event's attributes. Its type and config must be final. */
struct error *sampling__apply(const struct sampling *sampling, const char *modifiers,
			      struct evsel *evsel);

#endif
