/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_MULTI_LINK_H
#define PERF_BPF_KERNEL_MULTI_LINK_H

/* BPF links that put one program on many probes at once, without tracefs or a perf event. */

#include <linux/bpf.h>

#include "base/error.h"

/* The attach type that a program must be loaded with. */
enum bpf_attach_type multi_link__attach_type(bool is_user);
/* The trial behind kernel__has(), which others should ask. */
bool multi_link__is_supported(bool is_user);

struct multi_link_sites {
	size_t nr;
	const u64 *places; /* file offsets, or the addresses of kernel functions */

	/* For uprobes, which are attached in every process. */
	int file_fd;
	const u64 *semaphores; /* file offsets, or 0 */
	bool is_return;
};

struct error *multi_link__open(int prog_fd, bool is_user, const struct multi_link_sites *sites,
			       int *fd);
/*
 * Adds the hits of a link's kprobes that the kernel dropped before it came to the program. False if
 * this kernel does not count them.
 */
bool multi_link__add_missed(int fd, u64 *missed);

#endif
