#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='one-line probes, calls and branch records in the kernel'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w <<-\EOF &&
	#include <fcntl.h>
	#include <time.h>
	#include <unistd.h>
	int main(void)
	{
		char here[] = "/dev/null", gone[] = "/no/such.conf";
		int fd = open(here, O_WRONLY);

		open(gone, O_RDONLY);
		for (int i = 1; i <= 5; i++)
			write(fd, here, i);
	}
	EOF
	build_bpf lbr <<-\EOF
	#include <linux/perf_event.h>
	struct args { const struct perf_branch_entry *branches; int nr_branches; };
	static int mispredicted(struct args *a)
	{
		int n = 0;

		for (int i = 0; i < 32; i++)
			n += i < a->nr_branches && a->branches[i].mispred;
		return n;
	}
	SEC("lbr=yes;vfs_write file->f_mode") int k(void *ctx, struct args *a) { return mispredicted(a); }
	SEC("lbr=yes;syscalls:sys_enter_write") int t(void *ctx, struct args *a) { return mispredicted(a); }
	EOF
'

test_expect_success 'filters on tracepoints and on the call of a kretprobe' '
	avoid_preemption &&
	perf-bpf record -B --summary summary.json \
		--probe syscalls:sys_enter_openat --filter "filename ~ \"*.conf\" && dfd == -100" \
		--probe "do_sys_openat2 filename:string" --filter "filename == /dev/null" \
		--probe syscalls:sys_exit_write --filter "ret > 3 && comm == w" \
		--probe sched:sched_process_exec --filter "filename == ./w" \
		--probe sched:sched_process_exit --filter "comm == w" \
		--probe "vfs_write%return count ret=\$retval \$duration" \
		--filter "count == 2 && ret == 2 && \$duration > 0" -- ./w &&
	expect_summary syscalls:sys_enter_openat kept=1 &&
	expect_summary do_sys_openat2 kept=1 failed_reads=0 &&
	expect_summary syscalls:sys_exit_write hits=5 kept=2 &&
	expect_summary sched:sched_process_exec kept=1 &&
	expect_summary sched:sched_process_exit hits=1 filtered=0 &&
	expect_summary vfs_write__return hits=5 kept=1 unmatched=0
'

test_expect_success 'programs with lbr=yes pass the verifier, and the refusal names the hardware' '
	expect_error "needs a CPU that records branches" \
		strace -v -o calls -e trace=perf_event_open perf-bpf record -e lbr.o -- ./w &&
	expect_grep -E "CPU_CYCLES.*BRANCH_STACK.*pinned=1.*BRANCH_KERNEL.PERF_SAMPLE_BRANCH_ANY," calls &&
	expect_no_probes
'

test_expect_success 'a kprobe that could never fire is refused' '
	test_when_finished "echo 1 >/proc/sys/kernel/ftrace_enabled" &&
	if echo 0 >/proc/sys/kernel/ftrace_enabled; then
		expect_error "switched off" perf-bpf record -C 0 --probe kprobe/vfs_write -- true
	else
		: "newer kernels have no such switch" &&
		dmesg >log && expect_grep "ftrace_enabled file is deprecated" log
	fi
'

test_done
