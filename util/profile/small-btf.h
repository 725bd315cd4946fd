/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_SMALL_BTF_H
#define PERF_BPF_PROFILE_SMALL_BTF_H

/*
 * libbpf searches all of the kernel's types once for each type that a program uses, which takes
 * most of our start. One pass picks out the few that matter, and libbpf searches those instead.
 */

#include <bpf/btf.h>

/*
 * A file with the kernel's structures that have a namesake in WANTED, cut down to the members
 * that WANTED has names for. Returns its descriptor, or -1.
 */
int small_btf__create(const struct btf *wanted);

#endif
