/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SYNTAX_BPFTRACE_H
#define PERF_BPF_PROBE_SYNTAX_BPFTRACE_H

/* bpftrace's names for places, such as "uretprobe:libc:malloc", in our terms. Text only. */

#include "base/error.h"

enum bpftrace_kind {
	BPFTRACE_NONE, /* the text is not in bpftrace's spelling */
	BPFTRACE_KPROBE,
	BPFTRACE_UPROBE,
	BPFTRACE_USDT,
	BPFTRACE_TRACEPOINT,
};

struct bpftrace_place {
	enum bpftrace_kind kind;
	char *file;       /* a program, a library or a module; or NULL */
	char *definition; /* with the event's name and the arguments as they were */
};

/* PLACE starts zeroed, and is to be released even after a failure. */
struct error *bpftrace_place__parse(const char *definition, struct bpftrace_place *place);
void bpftrace_place__release(struct bpftrace_place *place);

#endif
