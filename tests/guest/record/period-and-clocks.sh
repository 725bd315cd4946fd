#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='--one-in and -k on kprobes and tracepoints, and a clock that is set'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/clocks.sh"

on_host '
	build_ticks &&
	build_bpf all <<-EOF
	SEC("in_kernel=${SYS}getppid") int in_kernel(void *ctx) { return 1; }
	SEC("syscalls:sys_exit_getppid") int copied(void *ctx) { return 1; }
	EOF
'

test_expect_success 'every third hit is a sample, with that period and the time of day' '
	avoid_preemption &&
	taskset -c 0 perf-bpf record -NB --one-in 3 -k realtime -e all.o --probe syscalls:sys_enter_getppid \
		--summary summary.json -- ./ticks 0 spans 2>stderr &&
	expect_no_grep ^warning stderr &&
	sed -n "3~3p" spans >sampled &&
	perf script --kallsyms /dev/null --ns -F time,period,event >samples &&
	for event in in_kernel syscalls:sys_exit_getppid syscalls:sys_enter_getppid; do
		expect_summary $event hits=10 kept=3 skipped=7 lost=0 &&
		grep -E " 3 +\S*$event" samples | cut -d : -f 1 | tr -d " ." >times &&
		expect_between sampled times || return 1
	done
'

# With a modifier, a tracepoint has the kernel's samples and not copies.
test_expect_success 'the same where the kernel makes the samples of a tracepoint' '
	avoid_preemption &&
	taskset -c 0 perf-bpf trace --one-in 3 -e all.o:uk --summary summary.json -- ./ticks 0 spans >out 2>stderr &&
	expect_summary syscalls:sys_exit_getppid hits=10 kept=3 skipped=7 filtered=0 lost=0 &&
	expect_grep "hidden from other tools" stderr
'

test_expect_success 'the times follow a clock that is set' '
	test_when_finished "date -s \"-1000 seconds\"" &&
	perf-bpf trace -k tai --json --probe "exec=./ticks;tick" -- ./ticks 11 spans 1000 >out 2>stderr &&
	json_times out >times &&
	expect_between spans times &&
	expect_grep -E "^warning: the clock jumped by \+(1000|999)\." stderr
'

test_done
