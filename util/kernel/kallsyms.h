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

struct error *kallsyms__read(struct kallsyms *kallsyms);
/* The address of _text, or 0 if it is hidden. This reads only the first lines. */
u64 kallsyms__text_addr(void);
void kallsyms__release(struct kallsyms *kallsyms);

static inline bool kallsym__is_function(const struct kallsym *entry)
{
	return entry->type == 't' || entry->type == 'T' || entry->type == 'w' || entry->type == 'W';
}

#endif
