// SPDX-License-Identifier: GPL-2.0-only
/*
 * Where does a program wait for input? Keeps the returns from libc's read() that took at least
 * min_ms. Two programs share a map; the first never asks for a sample.
 *
 *	perf-bpf record -e slow-reads.bpf.c/var:min_ms=10/ -g -- COMMAND
 */
#include <perf-bpf.h>

const volatile u64 min_ms = 1;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, u64);
	__type(value, u64);
} started SEC(".maps");

SEC("exec=libc;read_entry=read")
int read_entry(void *ctx)
{
	u64 thread = bpf_get_current_pid_tgid(), now_ns = bpf_ktime_get_ns();

	bpf_map_update_elem(&started, &thread, &now_ns, BPF_ANY);
	return 0;
}

SEC("exec=libc;slow_read=read%return size=$retval:s64")
int slow_read(void *ctx)
{
	u64 thread = bpf_get_current_pid_tgid(), took_ns;
	u64 *start_ns = bpf_map_lookup_elem(&started, &thread);

	if (!start_ns)
		return 0;
	took_ns = bpf_ktime_get_ns() - *start_ns;
	bpf_map_delete_elem(&started, &thread);
	return took_ns >= min_ms * 1000000;
}

LICENSE("GPL");
