#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='profile: the verifier, the whole machine, and time off the CPU'
. "$(dirname "$0")/../lib.sh"
. "$SOURCE_DIR/tests/lib-profile.sh"

on_host '
	write_workload_header &&
	build_bpf kept <<-\EOF &&
	SEC("unmap=__x64_sys_munmap") int in_kernel(void *ctx) { return 1; }
	SEC("exec=./w;touch=touch page[0]") int in_user(void *ctx) { return 1; }
	SEC("syscalls:sys_exit_munmap") int at_tracepoint(void *ctx) { return 1; }
	EOF
	build_workload w <<-\EOF
	#include "work.h"
	#include <string.h>
	FRAME void faulty(void) { fault(); }
	FRAME void busy(void) { spin(300); }
	FRAME void nap(int ms) { usleep(ms * 1000); }
	FRAME void often(void) { for (int i = 0; i < 5; i++) nap(60); }
	FRAME void once(void) { nap(1500); }
	static long now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1000000 + t.tv_nsec / 1000; }
	int main(int argc, char **argv)
	{
		long start = now(), middle;

		if (!strcmp(argv[1], "wait")) {
			often();
			middle = now();
			once();
			printf("%ld %ld\n", middle - start, now() - middle);
			return 0;
		}
		for (int i = 0; i < 100; i++)
			faulty();
		busy();
	}
	EOF
'

test_expect_success 'a cgroup, with exact counts' '
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control &&
	mkdir /sys/fs/cgroup/profiled &&
	test_when_finished "rmdir /sys/fs/cgroup/profiled" &&
	profile -e page-faults:u -c 1 -G profiled \
		sh -c "./w run; echo \$\$ >/sys/fs/cgroup/profiled/cgroup.procs; exec ./w run" &&
	expect_grep -x "w;$MAIN;faulty;touch 100" out.folded
'

test_expect_success 'the whole machine' '
	profile -a -F 49 ./w run &&
	expect_stacks ";spin" "^w;$MAIN;busy;spin" &&
	expect_stacks "^swapper.*idle" "do_idle" &&
	expect_whole 97
'

test_expect_success 'time off the CPU is what the program measures, across periods' '
	perf-bpf profile --off-cpu --interval 1 -o off.folded ./w wait >measured &&
	cat off.*.folded >out.folded &&
	read -r often once <measured &&
	expect_stacks ";nap;.*nanosleep.*schedule" "^w;$MAIN;(often|once);nap;usleep;" &&
	expect_between 285000 "$(weight ";often;")" "$often" &&
	expect_between 1480000 "$(weight ";once;")" "$once"
'

test_expect_success '--call-graph bpf at kprobes, uprobes and tracepoints' '
	perf-bpf record -e kept.o -e syscalls:sys_enter_munmap --call-graph bpf ./w run 2>stderr &&
	expect_grep "user stacks: .* whole, 0 cut" stderr &&
	expect_no_grep warning stderr &&
	fold_perf_data &&
	expect_eq "$(weight ";$MAIN;faulty;touch$")" 100 &&
	expect_eq "$(weight ";$MAIN;faulty;[_a-zA-Z]*munmap(;|$)")" 300
'

test_expect_success '--call-graph bpf on samples' '
	perf-bpf record -e page-faults:u -c 1 --call-graph bpf true &&
	expect_chains_start_at_samples
'

test_expect_success 'trace --by stack at a kprobe and a tracepoint' '
	perf-bpf trace --probe "unmap=__vm_munmap len=\$arg2" --probe syscalls:sys_enter_munmap \
		--sum len --by stack -o out.folded ./w run &&
	expect_eq "$(weight ";$MAIN;faulty;munmap;entry_SYSCALL.*;__vm_munmap$")" 409600 &&
	expect_eq "$(weight ";$MAIN;faulty;munmap;entry_SYSCALL")" 819200
'

test_done
