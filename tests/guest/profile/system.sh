#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='profile: the verifier, the whole machine, and time off the CPU'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

on_host '
	write_workload_header &&
	build_workload w <<-\EOF
	#include "work.h"
	#include <string.h>
	FRAME void faulty(void) { fault(); }
	FRAME void busy(void) { spin(300); }
	FRAME void storm(void) { for (int i = 0; i < 5000; i++) fault(); }
	FRAME void nap(int ms) { usleep(ms * 1000); } /* not a wait: the time to measure */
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
		if (!strcmp(argv[1], "storm"))
			return storm(), 0;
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

test_expect_success 'at a frequency, samples count as their periods' '
	profile -e page-faults:u -F 200 ./w storm &&
	expect_between 3500 "$(weight ";storm;touch$")" 7500
'

# The workload and the profiler can keep both CPUs busy, so the idle task needs a time of its own.
test_expect_success 'the whole machine' '
	profile -a -F 49 sh -c "./w run && sleep 2" && # not a wait: idle time to sample
	expect_stacks ";spin" "^w;$MAIN;busy;spin" &&
	expect_stacks "^swapper.*idle" "do_idle" &&
	expect_whole 97
'

test_expect_success 'time off the CPU is what the program measures, across periods, in a time namespace' '
	unshare -fT --monotonic 100000 \
		perf-bpf profile --off-cpu --interval 1 -o off.folded ./w wait >measured &&
	cat off.*.folded >out.folded &&
	read -r often once <measured &&
	expect_stacks ";nap;.*nanosleep.*schedule" "^w;$MAIN;(often|once);nap;usleep;" &&
	expect_between 285000 "$(weight ";often;")" "$often" &&
	expect_between 1480000 "$(weight ";once;")" "$once"
'

test_done
