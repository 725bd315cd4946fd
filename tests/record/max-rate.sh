#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='--max-rate'
. "$(dirname "$0")/../lib/test.sh"

# The workload calls hot() until it sees that the breakpoint has left its code.
test_setup '
	build_workload w -I "$SOURCE_DIR/tests/tools" <<-\EOF
	#include <pthread.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <string.h>
	#include <sys/wait.h>
	#include <unistd.h>
	#include "await.h"
	volatile long sink;
	__attribute__((noipa)) long hot(long n, long *p) { return sink = n + *p; }
	__attribute__((noipa)) void cold(long n) { sink = n; }
	static unsigned char on_disk[16];
	extern char __executable_start[];
	static int is_armed(void)
	{
		__asm__ volatile("" ::: "memory");
		return memcmp(on_disk, (void *)hot, sizeof(on_disk));
	}
	static void *spin(void *unused)
	{
		for (long n = 0, one = 1; is_armed(); n++)
			hot(n, &one);
		return unused;
	}
	int main(int argc, char **argv)
	{
		FILE *self = fopen("/proc/self/exe", "r");
		pthread_t thread;
		long one = 1;

		alarm(60);
		fseek(self, (char *)hot - __executable_start, SEEK_SET);
		if (fread(on_disk, sizeof(on_disk), 1, self) != 1 || !is_armed())
			return 1;
		for (int i = 0; i < 5; i++)
			cold(i);
		if (getenv("PAUSE"))
			await_rounds(10);
		if (argc > 1) {
			for (int i = 0; i < atoi(argv[1]); i++)
				hot(i, &one);
			await_rounds(3);
			if (argc > 2)
				while (is_armed())
					usleep(1000);
			return 0;
		}
		if (!fork())
			return spin(NULL) != NULL;
		pthread_create(&thread, NULL, spin, NULL);
		spin(NULL);
		pthread_join(thread, NULL);
		wait(NULL);
		for (int i = 0; i < 5; i++)
			cold(i);
		return !fopen("done", "w");
	}
	EOF
'

# A return is detached for its entries, of which each of the three tasks may have one more.
expect_detached() {
	expect_eq "$(jq -c .detached summary.json)" "[\"perf_bpf_probe:$1\"]" &&
		test "$(summary_field "$1" hits)" -gt 997 &&
		test "$(summary_field "$1" detached_at_rate)" -ge 1000 &&
		expect_grep "^warning: perf_bpf_probe:$1 was detached after .* (--max-rate 1000)" stderr &&
		expect_grep "^perf_bpf_probe:$1: .* until it was detached after [0-9.]* s$" stderr &&
		expect_summary cold hits=10 kept=10
}

test_expect_success 'the breakpoint leaves threads and children, and the other event goes on' '
	perf-bpf record --max-rate 1k --summary summary.json --probe "exec=./w;cold" \
		--probe "exec=./w;hot n" --filter "n == 3" -- ./w 2>stderr &&
	expect_detached hot &&
	expect_summary hot lost=0 &&
	expect_samples "$(summary_field hot kept)" hot &&
	expect_samples 0 hot "n=([^3]|3[0-9])" &&
	expect_samples 10 cold &&
	expect_no_grep "^perf_bpf_probe:cold.*detached" stderr &&
	expect_no_probes
'

test_expect_success 'N hits stay attached, and one more does not' '
	perf-bpf record --max-rate 1000 --summary summary.json --probe "exec=./w;hot" -- ./w 1000 &&
	expect_summary hot hits=1000 kept=1000 &&
	expect_eq "$(jq -c .detached summary.json)" "[]" &&
	perf-bpf record -q --max-rate 1000 --summary summary.json --probe "exec=./w;hot" \
		-- ./w 1001 wait 2>stderr &&
	expect_summary hot hits=1001 kept=1001 &&
	expect_grep "hot was detached" stderr
'

test_expect_success 'samples that the program makes, and a probe that is attached to every process' '
	build_bpf all <<-EOF &&
	SEC("scope=all;exec=./w;hot v=+0(%$ARG2_REG)") int hot(void *ctx) { return 1; }
	EOF
	perf-bpf record --max-rate 1000 --summary summary.json --probe "exec=./w;cold" \
		-e all.o -- ./w 2>stderr &&
	expect_detached hot &&
	expect_summary hot filtered=0 failed_reads=0 &&
	expect_samples "$(summary_field hot kept)" hot "v=0x1$"
'

test_expect_success 'a return goes with its entry, and no return lacks one' '
	perf-bpf record --max-rate 1000 --summary summary.json --probe "exec=./w;cold" \
		--probe "exec=./w;hot%return n \$duration" -- ./w 2>stderr &&
	expect_detached hot__return &&
	expect_summary hot__return failed_reads=0 &&
	test "$(summary_field hot__return unmatched)" -le 3
'

test_expect_success 'so does one on multi-attach links' '
	perf-bpf record --max-rate 1000 --summary summary.json --probe "exec=./w;cold" \
		--probe "multi=yes;exec=./w;hot%return n" -- ./w 2>stderr &&
	expect_detached hot__return &&
	expect_samples "$(summary_field hot__return kept)" hot__return
'

test_expect_success 'a table keeps what it has counted' '
	perf-bpf trace --count --json --max-rate 1000 --summary summary.json \
		--probe "exec=./w;cold" --probe "exec=./w;hot" -- ./w >out 2>stderr &&
	expect_detached hot &&
	expect_grep "\"count\":$(summary_field hot hits)\\b" out
'

test_expect_success 'the target is set free while the pipe to the reader is full' '
	{
		head -c 65536 /dev/zero &&
		PAUSE=1 perf-bpf trace --max-rate 1000 --summary summary.json \
			--probe "exec=./w;cold" --probe "exec=./w;hot n" -- ./w
	} | { wait_until -t 50 test -e done && cat >out; } &&
	expect_eq "$(grep -ac hot out)" "$(summary_field hot kept)"
'

test_expect_success 'the perf front takes the option' '
	"$STAGE_DIR/libexec/perf-bpf/perf" record --max-rate 1000 --summary summary.json \
		--probe "exec=./w;cold" --probe "exec=./w;hot" -- ./w 2>stderr &&
	expect_detached hot
'

test_expect_success 'bad values, and nothing to watch' '
	for rate in 0 -5 1.5 "" fast 10/s 99999999999999999999 99999999999999999M; do
		expect_error "is not a whole number of hits a second" \
			perf-bpf record --max-rate "$rate" --probe "exec=./w;hot" -- ./w 1 || return 1
	done &&
	expect_error "applies to probes and tracepoints" \
		perf-bpf record --max-rate 5 -e cpu-clock -- touch ran &&
	test ! -e ran
'

test_done
