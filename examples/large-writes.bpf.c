// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who writes large blocks? Keeps the calls of libc's write() for at least min_size bytes.
 *
 *	perf-bpf record -e large-writes.bpf.c -g -- COMMAND
 *	perf-bpf record -e large-writes.bpf.c/var:min_size=65536/ -p PID
 */
#include <perf-bpf.h>

const volatile size_t min_size = 4096;

SEC("exec=libc;large_write=write fd=$arg1:s32 size=$arg3:u64")
int large_write(void *ctx, int err, int fd, size_t size)
{
	return !err && size >= min_size;
}

LICENSE("GPL");
