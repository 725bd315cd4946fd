#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='at each instruction of programs built here, a replay finds the true stack'
. "$(dirname "$0")/../lib/test.sh"

# It goes through lazy binding, the C library, a callback, a signal, the vDSO and unusual frames.
cat >source.c <<-\EOF
	#include <signal.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <time.h>
	#define FRAME __attribute__((noinline))
	static char text[64];
	static volatile int sink = 3;
	static void handle(int signal) { snprintf(text, sizeof(text), "%d", signal); }
	static int order(const void *a, const void *b) { raise(SIGUSR1); return *(char *)a - *(char *)b; }
	FRAME void leaf(volatile char *bytes) { volatile char own[32]; own[sink] = *bytes; }
	FRAME void large(void) { volatile char bytes[2500]; leaf(bytes); sink = 3; }
	FRAME void sized(int n) { volatile char bytes[n]; leaf(bytes); large(); sink = 3; }
	FRAME void tail(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC_COARSE, &t); sized(sink); }
	FRAME void early(int n) { if (!n) return; early(n - 1); if (n == 1) tail(); }
	FRAME __attribute__((noreturn)) void leave(char *s) { qsort(s, 2, 1, order); exit(*s != 'a'); }
	int main(void) { char s[] = "ba"; signal(SIGUSR1, handle); early(sink); leave(s); }
EOF

# replays JUDGE STRIDE COMPILER OPTION...
replays() {
	WORKLOAD_CC=$3 build_workload program -Wl,-z,lazy "${@:4}" <source.c &&
	save-stacks "$1" "$2" ./program >program.stacks &&
	test "$(grep -c ^frames program.stacks)" -ge 500 &&
	SAVED_PROGRAM=program "$PERF_BPF_BUILD/tests/unit/unwind/replay" | tee replay.tap &&
	expect_eq "$(grep -c '^ok' replay.tap)" 3
}

# libdw neither strips signatures nor unwinds code without call frame information.
only_on x86 test_expect_success 'gcc, without frame pointers' 'replays libdw 3 gcc -fomit-frame-pointer'
only_on x86 test_expect_success 'clang, with them' 'replays libdw 3 clang -fno-omit-frame-pointer'

for flags in 'gcc -fomit-frame-pointer -mbranch-protection=standard' \
	'gcc -g0 -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer' \
	'clang -fuse-ld=lld -mbranch-protection=pac-ret+b-key'; do
	only_on arm64 test_expect_success "$flags" 'replays calls 1 $flags'
done

test_done
