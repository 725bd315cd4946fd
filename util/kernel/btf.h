/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_BTF_H
#define PERF_BPF_KERNEL_BTF_H

/* The running kernel's types, read once for all who need them. */

#include "base/btf.h"
#include "base/error.h"

/* They last until the next drop. NULL, with errno set, if they cannot be read. */
const struct btf *kernel_btf__get(void);
/* Frees them, once all programs are loaded. */
void kernel_btf__drop(void);

/* Where MEMBER, such as "a" or "a.b", is in the struct TYPE, in bytes; or -1 if nowhere. */
s64 kernel_btf__offset(const char *type, const char *member);
/* The size of the struct TYPE in bytes; or -1. */
s64 kernel_btf__size(const char *type);

struct kernel_member {
	const char *type, *name;
};

/* Fills NR OFFSETS, or says which of the MEMBERS the kernel lacks. */
struct error *kernel_btf__offsets(const struct kernel_member *members, size_t nr, s64 *offsets);

#endif
