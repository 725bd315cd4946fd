// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which opens are refused, and who asks? A tracepoint's program reads the tracepoint's record.
 * Missing files are left out, since every search along a path makes many.
 *
 *	perf-bpf record -e failed-opens.bpf.c -a -g -- sleep 10
 */
#include <linux/errno.h>
#include <perf-bpf.h>

struct syscall_exit {
	u64 header;
	long number;
	long result;
};

SEC("syscalls:sys_exit_openat")
int failed_open(struct syscall_exit *call)
{
	return call->result < 0 && call->result != -ENOENT;
}

LICENSE("GPL");
