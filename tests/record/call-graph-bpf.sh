#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record --call-graph bpf'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

test_setup '
	build_workload w <<-\EOF
	#include "work.h"
	#include <pthread.h>
	FRAME int hit(long n, long *p) { return n + *p; }
	FRAME void even(long n) { hit(n, &n); }
	FRAME void odd(long n) { hit(n, &n); }
	FRAME void *loop(void *count) { for (long n = 0; n < (long)count; n++) (n & 1 ? odd : even)(n); return 0; }
	int main(int argc, char **argv)
	{
		pthread_t id;

		pthread_create(&id, 0, loop, (void *)atol(argv[1]));
		loop((void *)atol(argv[1]));
		pthread_join(id, 0);
		fault();
	}
	EOF
'

test_expect_success 'each kept hit has its own stack, whoever makes the sample' '
	for argument in n "n=+0(\$arg2):s64"; do
		build_bpf keep <<-EOF &&
		SEC("exec=./w;hit=hit $argument") int keep(void *ctx, int err, unsigned long n) { return n % 3 == 0; }
		EOF
		perf-bpf record -e keep.o --call-graph bpf --summary summary.json ./w 6000 2>stderr &&
		expect_summary hit hits=12000 kept=4000 lost=0 &&
		expect_grep "user stacks: 4000 whole, 0 cut" stderr &&
		fold_perf_data &&
		expect_eq "$(weight "^n=[0-9]*[02468];$MAIN;loop;even;hit$")" 1000 &&
		expect_eq "$(weight "^n=[0-9]*[13579];$MAIN;loop;odd;hit$")" 1000 &&
		expect_eq "$(weight "^n=[0-9]*[02468];$THREAD;loop;even;hit$")" 1000 &&
		expect_eq "$(weight "^n=[0-9]*[13579];$THREAD;loop;odd;hit$")" 1000 ||
		return 1
	done
'

test_setup 'probes on an entry and two returns' '
	build_bpf returns <<-\EOF
	SEC("exec=./w;hit=hit") int enter(void *ctx) { return 1; }
	SEC("exec=./w;loop=loop%return") int outer(void *ctx) { return 0; }
	SEC("exec=./w;odd=odd%return") int inner(void *ctx) { return 1; }
	EOF
'

test_expect_success 'return addresses that uretprobes have replaced' '
	for launcher in "" env; do
		perf-bpf record -e returns.o --call-graph bpf $launcher ./w 100 &&
		fold_perf_data &&
		expect_eq "$(weight ";$MAIN;loop;odd;hit$")" 50 &&
		expect_eq "$(weight ";$MAIN;loop$")" 50 || return 1
	done
'

# classify_samples: for each sample, "probe" or "timer", where it is in user code, and "whole" or
# "cut". The page [uprobes] has the uretprobe trampoline, and then the slots for stepped instructions.
classify_samples() {
	perf script --no-inline -F trace:event,ip,sym,dso -F sw:event,ip,sym,dso | awk -v RS= -F '\n' '{
		for (i = 2; i <= NF && $i ~ /\[kernel|\.ko|^[ \t]*ffff[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]+ /; i++)
			continue
		split($i, frame, " ")
		place = i > NF ? "none" : frame[2]
		if ($i ~ /\[uprobes\]/)
			place = frame[1] ~ /^[0-7]?.$/ ? "trampoline" : "slot"
		print $1 ~ /cpu-clock/ ? "timer" : "probe", place, $NF ~ / _start |clone|thread_start|ld-linux/ ? "whole" : "cut"
	}'
}

# A stack cannot be followed from the trampoline, nor while the kernel swaps a return address or
# the program. How many samples fall there depends on the machine, so those are not counted.
test_expect_success 'samples, also while a probed instruction is stepped' '
	perf-bpf record -e page-faults:u -c 1 --call-graph bpf ./w 1 &&
	expect_chains_start_at_samples &&
	fold_perf_data &&
	expect_eq "$(weight ";$MAIN;touch$")" 1 &&
	perf-bpf record -e returns.o -e cpu-clock -F 5000 --call-graph bpf ./w 20000 2>stderr &&
	expect_no_grep warning stderr &&
	classify_samples >classes &&
	expect_eq "$(grep -c ^probe classes) $(grep -c "^probe .* whole" classes)" "60000 60000" &&
	expect_no_grep -vE " whole$|^timer (trampoline|slot|odd|loop|none) cut$" classes &&
	stepped=$(grep -c "^timer hit whole" classes) &&
	expect_between 0 "$(grep -c "^timer slot cut" classes)" $((stepped / 20))
'

test_expect_success 'samples that a perf_event program keeps' '
	build_bpf all <<-\EOF &&
	SEC("perf_event") int all(void *ctx) { return 1; }
	EOF
	perf-bpf record -e all.o -e page-faults:u -c 1 --call-graph bpf ./w 1 &&
	expect_chains_start_at_samples &&
	fold_perf_data &&
	expect_eq "$(weight ";$MAIN;touch$")" 1
'

test_expect_success 'when stacks are lost, no sample gets another'\''s' '
	build_workload flood <<-\EOF &&
	#include "work.h"
	#include <signal.h>
	FRAME int hit(long n) { return n; }
	FRAME void even(long n) { hit(n); }
	FRAME void odd(long n) { hit(n); }
	FRAME void down(int depth)
	{
		if (depth)
			return down(depth - 1);
		for (long n = 0; n < 7000; n++) {
			if (n == 100 || n == 6000)
				kill(getppid(), n == 100 ? SIGSTOP : SIGCONT);
			(n & 1 ? odd : even)(n);
		}
	}
	int main(void) { down(900); }
	EOF
	build_bpf flood <<-\EOF &&
	SEC("exec=./flood;hit=hit n") int keep(void *ctx) { return 1; }
	EOF
	perf-bpf record -e flood.o --call-graph bpf ./flood 2>stderr &&
	missing=$(sed -n "s/^warning: \(.*\) samples have no user stack.*/\1/p" stderr) &&
	expect_between 1000 "$missing" 3000 &&
	fold_perf_data --max-stack 2 &&
	expect_eq "$(weight "^n=[0-9]*([02468];even|[13579];odd);hit$")" $((7000 - missing))
'

test_expect_success 'what cannot work is refused' '
	expect_error "overwrite" perf-bpf record --call-graph bpf --overwrite true &&
	expect_error "monotonic" perf-bpf record --call-graph bpf -k monotonic_raw true &&
	expect_error "takes no size" perf-bpf record --call-graph bpf,64 true
'

test_expect_success '-m makes room for the records of mappings too' '
	build_workload mapper <<-\EOF &&
	#include <signal.h>
	#include <sys/mman.h>
	#include <unistd.h>
	int main(void)
	{
		kill(getppid(), SIGSTOP);
		for (int i = 0; i < 100000; i++)
			munmap(mmap(0, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
		return kill(getppid(), SIGCONT);
	}
	EOF
	taskset -c 0 perf-bpf record -e page-faults --call-graph bpf -m 32M ./mapper &&
	expect_eq "$(perf script --show-mmap-events | grep -c "MMAP2.*//anon")" 100000
'

test_expect_success 'the summary of --by stack is written after the stacks' '
	perf-bpf trace -q --probe "exec=./w;hit" --by stack -o - --summary - ./w 1 >out 2>&1 &&
	expect_eq "$(tail -n 1 out)" "}" &&
	expect_grep ";even;hit 1$" out
'

test_expect_success 'names and stacks share one tracking event' '
	for option in --call-graph=bpf --by=stack; do
		strace -v -o opened -e perf_event_open perf-bpf trace --probe "exec=./w;hit" $option ./w 1 >out &&
		expect_grep -w even out &&
		expect_eq "$(grep -c "mmap2=1" opened)" "$(getconf _NPROCESSORS_ONLN)" || return 1
	done
'

test_done
