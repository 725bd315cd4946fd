/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SITE_SYSCALL_H
#define PERF_BPF_PROBE_SITE_SYSCALL_H

/*
 * The parameters of a system call, for a probe on its wrapper. The wrapper's only parameter points
 * to the saved user registers, which hold the real ones.
 */

#include "probe/site/binary-site.h"

struct syscall_param {
	char *name;
	u32 type_id;
};

struct syscall_params {
	struct btf *btf; /* has their types, on top of the kernel's */
	ARRAY(struct syscall_param) list;
	bool is_described; /* if not, the list is empty, and only numbers can name them */
	bool at_return;    /* the wrapper's own parameter must then be known as one, to be kept */
};

/* From the call's tracepoint or else from DWARF. WRAPPER is a symbol. PARAMS starts zeroed. */
struct error *syscall_params__read(struct syscall_params *params, struct binary *kernel,
				   const char *wrapper);
void syscall_params__release(struct syscall_params *params);

/* The index of the parameter NAME; or -1, also if PARAMS is NULL. */
int syscall_params__find(const struct syscall_params *params, const char *name);
/* Appends the address of the saved registers to FETCH, and returns where argument INDEX is there.
 */
int syscall__fetch_saved_regs(unsigned int index, struct fetch *fetch);

#endif
