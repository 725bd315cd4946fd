// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows writes of one size from libc into the kernel: a uprobe and a kprobe in one object.
 *
 *	perf-bpf record -e write-path.bpf.c/var:size=512/ -- COMMAND
 */
#include <perf-bpf.h>

const volatile size_t size = 512;

SEC("exec=libc;libc_write=write count=$arg3:u64")
int libc_write(void *ctx, int err, size_t count)
{
	return !err && count == size;
}

SEC("kernel_write=vfs_write count")
int kernel_write(void *ctx, int err, size_t count)
{
	return !err && count == size;
}

LICENSE("GPL");
