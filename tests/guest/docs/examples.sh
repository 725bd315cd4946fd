#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='the examples that probe the kernel'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	examples=$STAGE_DIR/share/doc/perf-bpf/examples &&
	cp "$examples/failed-opens.bpf.c" "$examples/write-path.bpf.c" "$examples/new-programs.bpf.c" . &&
	for source in *.bpf.c
	do
		dump_object "$source" || return 1
	done &&
	build_workload opens <<-\EOF
	#include <fcntl.h>
	int main(void)
	{
		for (int i = 0; i < 3; i++) {
			open("/", O_RDONLY);
			open("/", O_WRONLY);
			open("/missing", O_RDONLY);
		}
	}
	EOF
'

test_expect_success 'failed-opens keeps the refusals' '
	avoid_preemption &&
	perf-bpf record -N -e failed-opens.bpf.o -- ./opens &&
	expect_samples 3 syscalls:sys_exit_openat
'

test_expect_success 'write-path sees each write of one size twice' '
	perf-bpf record -N -e write-path.bpf.o --summary summary.json -- \
		dd if=/dev/zero of=/dev/null ibs=2100 count=1 obs=512 status=none &&
	expect_summary libc_write hits=5 kept=4 &&
	expect_summary kernel_write hits=5 kept=4
'

test_expect_success 'new-programs names the parent of each program' '
	perf-bpf record -N -e new-programs.bpf.o -- sh -c "./opens; ./opens; :" &&
	perf script >out &&
	expect_eq "$(grep -c "BPF string: \"sh\"" out)" 2
'

test_done
