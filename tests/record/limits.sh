#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='--duration and --max-events end a run'
. "$(dirname "$0")/../lib/test.sh"

# expect_books EVENT KEPT: every hit is accounted for, and the run did not warn.
expect_books() {
	expect_summary "$1" "kept=$2" lost=0 &&
		expect_eq "$(summary_field "$1" hits)" \
			$(($2 + $(summary_field "$1" filtered) + $(summary_field "$1" past_limit))) &&
		expect_no_grep ^warning stderr
}

# The calls go from CPU to CPU, so that no buffer has them in order. Without a count they never end.
test_setup '
	build_workload w <<-\EOF
	#define _GNU_SOURCE
	#include <sched.h>
	#include <stdlib.h>
	__attribute__((noipa)) void step(long n) { }
	__attribute__((noipa)) void other(long n) { }
	int main(int argc, char **argv)
	{
		cpu_set_t allowed, one;
		int cpu = 0;

		sched_getaffinity(0, sizeof(allowed), &allowed);
		for (long n = 0; argc < 2 || n < atol(argv[1]); n++) {
			if (n % 3 == 0) {
				do
					cpu = (cpu + 1) % CPU_SETSIZE;
				while (!CPU_ISSET(cpu, &allowed));
				CPU_ZERO(&one);
				CPU_SET(cpu, &one);
				sched_setaffinity(0, sizeof(one), &one);
			}
			step(n), other(n);
		}
		return 3;
	}
	EOF
'

test_expect_success 'trace prints the first N, stops the command, and accounts for the rest' '
	perf-bpf trace --probe "exec=./w;step n" --filter "n != 4" --max-events 20 \
		--summary summary.json -- ./w >out 2>stderr &&
	expect_eq "$(sed "s/.*n=//" out)" "$(seq 0 20 | grep -vx 4)" &&
	expect_books step 20 &&
	expect_no_probes
'

test_expect_success 'record stores the first N of all events together' '
	perf-bpf record --probe "exec=./w;step n" --probe "exec=./w;other n" --max-events 21 \
		--summary summary.json -- ./w 2>stderr &&
	expect_eq "$(samples step | sed "s/.*n=//")" "$(seq 0 10)" &&
	expect_eq "$(samples other | sed "s/.*n=//")" "$(seq 0 9)" &&
	expect_books step 11 &&
	expect_books other 10
'

test_expect_success 'the rest are counted exactly, also for an event without a program' '
	perf-bpf trace --probe "exec=./w;step" --max-events 1 -- \
		sh -c "kill -STOP \$PPID; ./w 3; kill -CONT \$PPID" >out 2>stderr &&
	expect_grep "step: 1 site, 3 hits, 1 kept, 2 past --max-events, 0 filtered, 0 lost" stderr &&
	perf-bpf record -e page-faults -c 1 --max-events 1k --summary summary.json -- \
		faulter touch=3000 wait=never 2>stderr &&
	expect_eq "$(perf script | wc -l)" 1000 &&
	expect_books page-faults 1000
'

test_expect_success 'a command that ends before either limit keeps its status' '
	test_expect_code 3 perf-bpf trace --probe "exec=./w;step" --max-events 6 --duration 1h \
		--summary summary.json -- ./w 5 >out 2>stderr &&
	expect_eq "$(wc -l <out)" 5 &&
	expect_summary step kept=5 past_limit=0
'

test_expect_success '--duration ends the run no sooner, with its table, and stops the command' '
	perf-bpf trace --probe "exec=./w;step" --count --json --duration 200ms \
		--summary summary.json -- sh -c "./w 7; exec faulter wait=never" >out &&
	jq -e ".enabled_ns >= 200e6 and .enabled_ns < 3e9" summary.json &&
	expect_eq "$(jq .count out)" "$(summary_field step hits)" &&
	expect_no_probes
'

test_expect_success '--duration leaves a running process alone' '
	{ faulter mark=ready wait=never & } &&
	test_when_finished "kill $!" &&
	wait_until test -e ready &&
	perf-bpf record -e page-faults -p $! --duration 0.05 2>stderr &&
	expect_grep "^recording for 0.05 s" stderr &&
	kill -0 $!
'

test_expect_success 'profile has --duration too, and its status is 0' '
	perf-bpf profile --duration 0.3 -o out.folded -- sh -c "while :; do :; done" &&
	expect_grep "^sh;" out.folded
'

test_expect_success 'what cannot work is refused' '
	expect_error "a table has none" perf-bpf trace --probe "exec=./w;step" --count --max-events 5 true &&
	expect_error "overwrite" perf-bpf record -e faults/overwrite/ --max-events 5 true &&
	expect_error "before -D starts it" perf-bpf record -D 2000 --duration 2 true &&
	expect_error "whole number above 0" perf-bpf record --max-events 0 true &&
	expect_error "not a time" perf-bpf profile --duration 0 true
'

test_done
