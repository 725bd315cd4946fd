#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # These are perf-bpf's variables.
# test: arm64
# test: arch
test_description='probes in the kernel read user memory through a tagged pointer'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w -static <<-\EOF
	#include <fcntl.h>
	#include <sys/prctl.h>
	int main(void)
	{
		char name[] = "absent";

		prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0);
		open((char *)((unsigned long)name | 0x2aUL << 56), O_RDONLY);
	}
	EOF
'

test_expect_success 'at a function and at a tracepoint' '
	perf-bpf trace -q --json \
		--probe "do_sys_openat2 filename:string filename:ustring filename[1]:u8 t=(u64)filename>>56" \
		--probe "syscalls:sys_enter_openat filename" -- ./w >out &&
	expect_eq "$(grep -o absent out | wc -l)" 3 &&
	expect_eq "$(jq -c "select(.fields.t) | [.fields[]][2:]" out)" "[98,42]" &&
	perf-bpf trace -q --probe syscalls:sys_enter_openat -- ./w >out &&
	expect_grep "filename=.absent. " out
'

test_expect_success "the kernel's own fetch cannot, and that is counted" '
	build_bpf kernel <<-\EOF &&
	SEC("open=do_sys_openat2 filename[1]@user") int open(void *ctx, int err, long c) { return c == 98; }
	EOF
	perf-bpf record -e kernel.o --filter "common_pid > 0" --summary summary.json -- ./w &&
	expect_summary open kept=1 failed_reads=1
'

test_done
