# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Helpers for the tests of profiles. Source it after test.sh.

# profile OPTION...: samples into out.folded and summary.json, and checks that the counts add up.
profile() {
	perf-bpf profile -o out.folded --summary summary.json "$@" && expect_balance
}

# faults OPTION...: the same, with a sample for each page fault in user code.
faults() {
	profile -e page-faults:u -c 1 "$@"
}

total() {
	jq -er ".$1" summary.json
}

# weight REGEX [FILE]: the counts of the stacks that match, added up.
weight() {
	PATTERN=$1 awk '{ n = $NF; sub(/ [0-9]+$/, "") } $0 ~ ENVIRON["PATTERN"] { sum += n }
		END { printf "%.0f\n", sum }' "${2:-out.folded}"
}

expect_balance() {
	expect_eq "$(total samples)" "$(($(total counted) + $(total lost)))" &&
		expect_eq "$(($(total whole) + $(total truncated)))" "$(total counted)" &&
		expect_eq "$(weight .)" "$(total 'events // .counted')" &&
		{ total events >/dev/null || expect_eq "$(weight ';[[]truncated[]]')" "$(total truncated)"; }
}

# expect_between LOW NUMBER HIGH
expect_between() {
	[[ $2 -ge $1 && $2 -le $3 ]] || fail "$2 is not between $1 and $3"
}

# expect_stacks PART WHOLE: some stacks match the regex PART, and all of those match WHOLE.
expect_stacks() {
	grep -E -e "$1" out.folded | sed 's/ [0-9]*$//' >matching
	[ -s matching ] || fail "no stack has '$1':"$'\n'"$(head -c 3000 out.folded)" || return
	! grep -vE -e "$2" matching >wrong || fail "not '$2':"$'\n'"$(head -c 3000 wrong)"
}

# expect_whole PERCENT: at least that share of the stacks reach their root.
expect_whole() {
	[[ $(total whole) -gt 0 && $((100 * $(total whole))) -ge $(($1 * $(total counted))) ]] ||
		fail "$(jq -c . summary.json)"$'\n'"$(grep -F truncated out.folded | head -c 3000)"
}

# An emulated machine takes so many times longer over a sample, so its rates are lower.
# shellcheck disable=SC2034
SLOWDOWN=$((${GUEST_KERNEL:+1} + 0 ? 10 : 1))

# The frames between a process's first instruction and main().
# shellcheck disable=SC2034
MAIN='_start;__libc_start_main;__libc_start_call_main;main'
# Those before a thread's function.
# shellcheck disable=SC2034
THREAD='([_A-Za-z]*clone3?|thread_start);start_thread'
# The kernel's outermost frame in a system call, the one that calls the handler, and the function
# to which a signal handler returns.
# shellcheck disable=SC2034
case $TEST_ARCH in
x86) SYSCALL_ENTRY='entry_SYSCALL[^;]*' DO_SYSCALL=do_syscall_64 SIGRETURN=__restore_rt ;;
arm64) SYSCALL_ENTRY=el0t_64_sync DO_SYSCALL=do_el0_svc SIGRETURN=__kernel_rt_sigreturn ;;
esac

# For workloads. spin() works for some milliseconds of CPU time, and fault() takes exactly one
# page fault, so that `-e page-faults -c 1` samples it once. tests/tools/await.h has await_rounds().
write_workload_header() {
	cp "$SOURCE_DIR/tests/tools/await.h" . || return
	cat >work.h <<-\EOF
		#define _GNU_SOURCE
		#include <stdio.h>
		#include <stdlib.h>
		#include <sys/mman.h>
		#include <time.h>
		#include <unistd.h>
		#include "await.h"
		#pragma GCC optimize("no-optimize-sibling-calls")
		#define FRAME __attribute__((noipa, unused))
		FRAME static void spin(long ms)
		{
			for (long end = clock() + ms * 1000; clock() < end;)
				for (volatile int i = 0; i < 20000; i++) ;
		}
		FRAME static void touch(char *page) { *page = 1; }
		static inline __attribute__((always_inline)) void fault(void)
		{
			char *page = (char *)mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			touch(page);
			munmap(page, 4096);
		}
	EOF
}

# fold_perf_data [PERF-SCRIPT-OPTION...]: perf.data's call chains as perf reads them, in out.folded.
# Each starts with the sample's last field, if it has any.
fold_perf_data() {
	perf script --no-inline -F trace:trace,ip,sym -F sw:ip,sym -F hw:ip,sym "$@" 2>/dev/null | awk '
		function flush() { if (stack != "") print field stack, 1; stack = field = "" }
		/^\t/ { sub(/@.*/, "", $2); stack = ";" $2 stack; next }
		{ flush(); field = $NF }
		END { flush() }' >out.folded
}

# In perf.data, each call chain starts in the function of its own sample.
expect_chains_start_at_samples() {
	perf script -G -F ip,sym | awk '{ print $2 }' >sampled &&
		perf script --no-inline --max-stack 1 -F ip,sym | awk 'NF { print $2 }' >leaves &&
		test -s sampled && test_cmp sampled leaves
}
