/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_SMALL_BTF_H
#define PERF_BPF_KERNEL_SMALL_BTF_H

/*
 * libbpf reads all of the kernel's types for each object, and searches them once for each type that
 * a program uses, which takes most of our start. We read them once, pick out the few that matter,
 * and have libbpf search those instead.
 */

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/compiler.h"

struct small_btf {
	int fd; /* or -1 */
	char path[32];
	struct bpf_object_open_opts opts;
};

/* Gives the options to open an object with. */
const struct bpf_object_open_opts *small_btf__open(struct small_btf *small);
/*
 * Before OBJECT is loaded: picks the kernel's structures that have a namesake in it, cut down to
 * the members that it has names for. False, with errno set, on failure.
 */
bool small_btf__fill(const struct small_btf *small, const struct bpf_object *object);
/* After the load. */
void small_btf__close(struct small_btf *small);

#endif
