#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: uprobes
test_description="a user program's types and the kernel's in one object"
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w <<-\EOF &&
	#include <fcntl.h>
	#include <unistd.h>
	struct file { char name[200]; unsigned int f_flags; };
	__attribute__((noipa)) void save(int fd, struct file *file) { write(fd, file, sizeof(*file)); }
	int main(void)
	{
		int plain = open("/dev/null", O_WRONLY), append = open("/dev/null", O_WRONLY | O_APPEND);

		for (int i = 0; i < 10; i++)
			save(i % 2 ? append : plain, &(struct file){ .f_flags = i });
	}
	EOF
	cat >mixed.c <<-\EOF &&
	#include <linux/fcntl.h>
	#include <perf-bpf.h>
	struct file { unsigned int f_flags; } __attribute__((preserve_access_index));
	struct file___user { unsigned int f_flags; } __attribute__((preserve_access_index));
	SEC("exec=./w;save") int BPF_KPROBE(save, int fd, struct file___user *file)
	{
		return BPF_CORE_READ_USER(file, f_flags) < 3;
	}
	SEC("kprobe/vfs_write") int BPF_KPROBE(written, struct file *file, struct file___user *data)
	{
		return BPF_CORE_READ(file, f_flags) & O_APPEND && BPF_CORE_READ_USER(data, f_flags) > 2;
	}
	LICENSE("GPL");
	EOF
	dump_object mixed.c
'

test_expect_success 'a kprobe reads the struct file of each' '
	perf-bpf record -N -B -e mixed.o --summary summary.json -- ./w &&
	expect_summary save hits=10 kept=3 &&
	expect_summary vfs_write hits=10 kept=4
'

test_done
