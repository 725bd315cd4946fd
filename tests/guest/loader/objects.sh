#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='objects that hold several ways to see one thing, or whose subprograms fill the stack'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w -static <<-\EOF &&
	#include <unistd.h>
	__attribute__((noipa)) void f(const long *p) { }
	int main(void) { for (long i = 0; i < 10; i++) f(i ? &i : NULL), getsid(0); }
	EOF
	cat >chain.h <<-\EOF &&
	#define FILL(size) volatile long words[size / 8]; for (int i = 0; i < size / 8; i++) words[i] = 1
	#define LINK(name, next) static __noinline long name(void) { FILL(INNER); return next * words[0]; }
	LINK(one, 1) LINK(other, 1) LINK(two, one()) LINK(three, two()) LINK(four, three()) LINK(five, four())
	static long step(__u32 index, long *sum) { *sum += one() + other(); return 0; }
	#define CALLS (one() + other())
	#define CALLBACK ({ long sum = 0; bpf_loop(1, step, &sum, 0); sum; })
	#define DEEP five()
	SEC("exec=./w;f n=p[0]") int big(void *ctx, int err, long n)
	{
		FILL(OWN);
		return WAY == 2 && (err || n == 7) && words[0] == 1;
	}
	EOF
	for name in 8-400-CALLS 192-288-CALLS 184-256-CALLBACK 8-480-DEEP; do
		IFS=- read -r own inner way <<<$name &&
		build_bpf $name -DOWN=$own -DINNER=$inner -DWAY=$way <chain.h || return 1
	done &&
	build_bpf ways <<-EOF
	long calls, returns, exits;
	#define COUNT(name, counter) int name(void *ctx) { __sync_fetch_and_add(&counter, 1); return 0; }
	SEC("kprobe/${SYS}getsid") COUNT(old_entry, calls)
	SEC("fentry/${SYS}getsid") COUNT(new_entry, calls)
	SEC("kretprobe/${SYS}getsid") COUNT(old_return, returns)
	SEC("fexit/${SYS}getsid") COUNT(new_return, returns)
	SEC("tp_btf/sched_process_exit") COUNT(old_exit, exits)
	SEC("raw_tp/sched_process_exit") COUNT(new_exit, exits)
	EOF
'

counts() {
	perf-bpf trace -e "$1" --map-dump calls,returns,exits -- ./w >out 2>stderr &&
		for name in calls returns exits; do sed -n "s/^$name: //p" out; done | xargs
}

if guest_has_fentry; then
	test_expect_success 'two ways on one place draw a warning, whose term makes the counts right' '
		expect_eq "$(counts ways.o)" "20 20 2" &&
		expect_grep "^warning: .*old_entry. and .new_entry. both run on the entry of ${SYS}getsid" stderr &&
		expect_grep "old_return. and .new_return. both run on the return of" stderr &&
		expect_grep "old_exit. and .new_exit. both run on the tracepoint sched_process_exit" stderr &&
		expect_eq "$(counts "ways.o/$(sed -n "s/.*add the term //p" stderr)/")" "10 10 1" &&
		expect_no_grep "both run" stderr
	'

	test_expect_success 'an entry and a return, or one function and another, are no alternatives' '
		terms="prog:*_exit=off,prog:old_return=off,prog:new_entry.attach=${SYS}getpgid" &&
		expect_eq "$(counts "ways.o/$terms/")" "10 10 0" &&
		expect_no_grep "both run" stderr
	'
else
	test_expect_success 'a kernel without fentry says so, and the other way works' '
		expect_error "cannot attach an fentry or fexit program" perf-bpf trace -e ways.o -- ./w &&
		expect_grep "hint: .*kprobe/${SYS}getsid" stderr &&
		expect_no_probes &&
		expect_eq "$(counts "ways.o/prog:new_*=off/")" "10 10 1"
	'
fi

test_expect_success 'beside a subprogram with 400 bytes of stack, samples still tell of failed reads' '
	perf-bpf trace -e 8-400-CALLS.o -- ./w >out &&
	expect_eq "$(grep -o "n=.*" out | xargs)" "n=(fault) n=7"
'

test_expect_success 'a chain of calls that leaves no room for that still runs' '
	for object in 192-288-CALLS.o 184-256-CALLBACK.o; do
		perf-bpf trace -e $object --summary summary.json -- ./w >out &&
		expect_summary f hits=10 kept=2 && expect_grep "n=7$" out || return 1
	done
'

test_expect_success 'the error about one that cannot fit says who uses the stack' '
	expect_error "own 8 bytes, its subprograms" perf-bpf trace -e 8-480-DEEP.o -- ./w &&
	expect_grep "subprograms. 2400, and [0-9]* more for the prologue" stderr
'

test_done
