#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: uprobes
# test: arch
test_description='many kprobes go on multi-attach links where the kernel has them'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/multi.sh"

on_host '
	build_many &&
	build_bpf copy <<-EOF &&
	long regs[21];
	SEC("e=${SYS}get*") int copy(void *ctx) { return bpf_probe_read_kernel(regs, sizeof(regs), ctx); }
	EOF
	build_workload w -static -no-pie <<-\EOF
	#include <sys/syscall.h>
	#include <unistd.h>
	int main(void)
	{
		for (int i = 0; i < 7; i++) {
			syscall(SYS_getpgid, 0);
			syscall(SYS_getsid, 0);
			syscall(SYS_lseek, 99, i, 0);
		}
	}
	EOF
'

if ! guest_has_kprobe_links; then
	test_expect_success 'without links for kprobes, a glob goes through tracefs' '
		expect_error "no links for kprobes" perf-bpf record --probe "multi=yes;vfs_read" -- ./w &&
		perf-bpf record -N --probe "e=${SYS}get*id" --summary summary.json -- ./w &&
		expect_summary e hits=14 kept=14
	'
fi

if ! has_uprobe_links; then
	test_expect_success 'multi=yes names what the kernel lacks' '
		expect_error "no links for uprobes" \
			perf-bpf record --probe "multi=yes;exec=./many;site_1" -- ./many
	'

	test_expect_success 'a large glob goes through tracefs' '
		perf-bpf record -N --probe "exec=./many;e=site_*" --summary summary.json -- ./many &&
		expect_summary e sites=2100 hits=4200 kept=4200
	'
	test_done
fi

test_expect_success 'uprobes print the same either way' '
	both_ways "exec=./many;e=site_1?%return n text:string r=\$retval:s64" -- ./many &&
	expect_samples 2 e__return "n=19 text=\"ok\" r=20$" &&
	expect_no_probes
'

guest_has_kprobe_links || test_done

test_expect_success 'a large glob of system calls takes a link' '
	perf-bpf record -v -N --probe "e=${SYS}get*" --summary summary.json -- ./w 2>log &&
	expect_grep "a link to" log &&
	expect_no_grep "p:perf_bpf\|does not tell" log &&
	perf script -F ip,sym >symbols &&
	expect_eq "$(grep -c "${SYS}getpgid$" symbols) $(grep -c "${SYS}getsid$" symbols)" "7 7" &&
	expect_summary e hits="$(wc -l <symbols)" lost=0
'

test_expect_success 'addresses, arguments and call chains print the same either way' '
	both_ways "e=${SYS}lsee? offset=regs->$ARG2_MEMBER" --filter "offset > 3" --call-graph fp -- ./w &&
	expect_summary e hits=7 kept=3 &&
	expect_grep -E "offset=(0x)?6\b" yes.txt
'

test_expect_success 'a program that copies its registers stays in tracefs' '
	perf-bpf record -v -N -e copy.o --summary summary.json -- ./w 2>log &&
	expect_no_grep "a link to" log &&
	test "$(summary_field e sites)" -ge 16
'

test_done
