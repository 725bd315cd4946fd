#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='stacks of programs built here replay in user space as libdw unwinds them'
. "$(dirname "$0")/../lib/test.sh"

# replays COMPILER OPTION...: through lazy binding, the C library, a callback and a signal.
replays() {
	WORKLOAD_CC=$1 build_workload program "${@:2}" -Wl,-z,lazy <<-\EOF &&
	#include <signal.h>
	#include <stdio.h>
	#include <stdlib.h>
	static char text[64];
	static void handle(int signal) { snprintf(text, sizeof(text), "%d %g", signal, 0.1); }
	static int order(const void *a, const void *b) { raise(SIGUSR1); return *(char *)a - *(char *)b; }
	int main(void) { char s[] = "cab"; signal(SIGUSR1, handle); qsort(s, 3, 1, order); return *s != 'a'; }
	EOF
	save-stacks 3 ./program >program.stacks &&
	test "$(grep -c ^frames program.stacks)" -ge 500 &&
	SAVED_PROGRAM=program "$PERF_BPF_BUILD/tests/unit/unwind/replay" | tee replay.tap &&
	expect_eq "$(grep -c '^ok' replay.tap)" 3
}

test_expect_success 'gcc, without frame pointers' 'replays gcc -fomit-frame-pointer'
test_expect_success 'clang, with them' 'replays clang -fno-omit-frame-pointer'

test_done
