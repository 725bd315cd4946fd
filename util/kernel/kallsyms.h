/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_KALLSYMS_H
#define PERF_BPF_KERNEL_KALLSYMS_H

/* The running kernel's symbols. */

#include "base/array.h"
#include "base/error.h"

struct kallsym {
	u64 addr; /* 0 if the kernel hides addresses from this user */
	const char *name;
	const char *module; /* NULL for the kernel itself; "bpf" for BPF programs */
	char type;          /* nm's letter */
};

struct kallsyms {
	ARRAY(struct kallsym) symbols; /* in the kernel's order */
	char *text;
};

/*
 * The symbol at the start of the kernel's code, from which offsets count. That is _text, but on
 * arm64 a kernel without CONFIG_KALLSYMS_ALL knows only _stext, which is a little further on.
 */
struct kallsyms_anchor {
	const char *name;
	u64 addr; /* 0 if it is hidden */
};

struct error *kallsyms__read(struct kallsyms *kallsyms);
/* This reads only the first lines: the whole list takes the kernel a tenth of a second. */
struct kallsyms_anchor kallsyms__anchor(void);
void kallsyms__release(struct kallsyms *kallsyms);

static inline bool kallsym__is_function(const struct kallsym *entry)
{
	return entry->type == 't' || entry->type == 'T' || entry->type == 'w' || entry->type == 'W';
}

#endif
