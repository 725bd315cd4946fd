#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='the estimate of what the probes cost; bench/cost.sh checks its size'
. "$(dirname "$0")/../lib/test.sh"

cost() {
	summary_field "$1" "${2:-cost_ns}"
}

code=("-DEMULATED=\"$(per_arch 'push %rbx; pop %rbx' 'adr x0, .')\""
	"-DSTEPPED=\"$(per_arch 'mov (%rsp), %rax' 'ldr x0, [sp]')\"")

test_setup '
	build_workload w "${code[@]}" <<-\EOF &&
	#define FUNCTION(name, code) void name(void); \
		__asm__(".text; .type " #name ", @function; " #name ": " code "; ret; .size " #name ", . - " #name)
	FUNCTION(once, EMULATED);
	FUNCTION(twice, EMULATED);
	FUNCTION(dropped, EMULATED);
	FUNCTION(never, EMULATED);
	FUNCTION(stepped, STEPPED);
	FUNCTION(mixed_a, EMULATED);
	FUNCTION(mixed_b, STEPPED);
	int main(void)
	{
		for (int i = 0; i < 1000; i++)
			once(), twice(), twice(), dropped(), stepped(), mixed_a();
	}
	EOF
	perf-bpf record -v --summary summary.json --probe "exec=./w;once" --probe "exec=./w;twice" \
		--probe "exec=./w;dropped" --filter "pid == 0" --probe "exec=./w;never" \
		--probe "exec=./w;stepped" --probe "exec=./w;mixed=mixed_*" -e page-faults -- ./w 2>stderr
'

test_expect_success 'it goes with the hits, their samples and their instruction' '
	test $(($(cost twice) / 2 - $(cost once))) -le 1 &&
	test $(($(cost twice) / 2 - $(cost once))) -ge -1 &&
	test "$(cost dropped)" -gt 0 &&
	test "$(cost dropped)" -lt "$(cost once)" &&
	test "$(cost stepped)" -gt "$(cost once)" &&
	expect_summary never cost_ns=0 &&
	expect_summary mixed "cost_ns=$(cost stepped)" "least_cost_ns=$(cost once)" &&
	jq -e ".cost_ns == ([.events[].cost_ns] | add) and .enabled_ns > 0" summary.json
'

# The error is documented as 0.7 to 1.3. This bound only has to catch a wrong unit or a wrong share.
# Under emulation BPF code is dearer, beside a trap, than it is on any processor.
[ -n "$GUEST_NAME" ] || test_expect_success 'it is within a factor of four of the CPU time that the probe adds' '
	build_workload timed "${code[@]}" <<-\EOF &&
	#include <stdio.h>
	#include <time.h>
	void f(void);
	__asm__(".text; .type f, @function; f:" EMULATED "; ret; .size f, . - f");
	int main(void)
	{
		clock_t start = clock();

		for (int i = 0; i < 100000; i++)
			f();
		printf("%ld\n", (clock() - start) * (1000000000 / CLOCKS_PER_SEC));
	}
	EOF
	perf-bpf record -o /dev/null --summary timed.json --probe "exec=./timed;f" -- ./timed >measured &&
	estimate=$(summary_field f cost_ns timed.json) &&
	test "$estimate" -ge $(($(cat measured) / 4)) &&
	test "$estimate" -le $(($(cat measured) * 4))
'

test_expect_success '-v has a line for each probe that was hit, and a total' '
	expect_grep -E "^cost of perf_bpf_probe:once: about [0-9.]+ .?s \([0-9.]+ .s a hit\), .*% of one CPU$" stderr &&
	expect_grep -E "^cost of perf_bpf_probe:mixed: about [0-9.]+ to " stderr &&
	expect_grep "^cost of all probes: about " stderr &&
	expect_eq "$(grep -c "^cost of" stderr)" 6
'

test_expect_success 'without it, a small cost has no line, and a large one has one' '
	perf-bpf trace --count --probe "exec=./w;once" -- ./w 2>small &&
	expect_no_grep ^cost small &&
	build_workload busy <<-\EOF &&
	#include <time.h>
	__attribute__((noipa)) void hot(void) { }
	int main(void)
	{
		while (clock() < CLOCKS_PER_SEC / 2)
			for (int i = 0; i < 1000; i++)
				hot();
	}
	EOF
	perf-bpf trace --count --probe "exec=./busy;main" --probe "exec=./busy;hot" -- ./busy 2>large &&
	expect_eq "$(grep -c ^cost large)" 1 &&
	expect_grep -E "^cost of all probes: about .*% of one CPU; 100% of that is perf_bpf_probe:hot$" large
'

test_expect_success 'in a long list, one line stands for the events without hits' '
	perf-bpf trace --count --probe "exec=./w;once" $(printf -- "--probe exec=./w;e%s=never " $(seq 16)) \
		-- ./w 2>long &&
	expect_eq "$(messages long | cut -d , -f 1,2)" "perf_bpf_probe:once: 1 site, 1000 hits
16 of the 17 events had no hits"
'

test_expect_success 'under a tracer, which would spoil it, there is none' '
	mkdir traced && cd traced &&
	strace -o /dev/null perf-bpf record -v --summary summary.json --probe "exec=../w;once" -- ../w 2>stderr &&
	expect_summary once hits=1000 &&
	expect_no_grep "^cost of" stderr &&
	expect_no_grep cost summary.json
'

test_done
