// SPDX-License-Identifier: GPL-2.0-only
/*
 * libbpf's style: the kernel's own types, and output of the program's own making. For each exec,
 * writes the name of the parent process, which `perf script` shows as a "BPF string".
 *
 *	perf-bpf record -e new-programs.bpf.c -a -- sleep 10
 */
#include "vmlinux.h"

#include <perf-bpf.h>

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 18);
} parents SEC(".maps");

SEC("tracepoint/sched/sched_process_exec")
int new_program(void *ctx)
{
	struct task_struct *task = bpf_get_current_task_btf();
	char name[sizeof(task->comm)] = "";

	BPF_CORE_READ_STR_INTO(&name, task, real_parent, comm);
	bpf_ringbuf_output(&parents, name, sizeof(name), 0);
	return 1;
}

LICENSE("GPL");
