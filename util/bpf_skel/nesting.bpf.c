// SPDX-License-Identifier: GPL-2.0-only
/* Runs beside the programs on uretprobes, to see whether a thread has hit the kernel's limit. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "bpf_skel/kernel-types.h"
#include "bpf_skel/nesting.h"

char _license[] SEC("license") = "GPL";

__u64 times_at_limit;

static __always_inline int check_depth(void)
{
	/* Newer kernels have already taken this call off the count. */
	if (bpf_get_current_task_btf()->utask->depth >= NESTING_LIMIT - 1)
		__sync_fetch_and_add(&times_at_limit, 1);
	return 1;
}

SEC("uretprobe")
int nesting(void *ctx __attribute__((unused)))
{
	return check_depth();
}

SEC("uretprobe")
int nesting_linked(void *ctx __attribute__((unused)))
{
	return check_depth();
}
