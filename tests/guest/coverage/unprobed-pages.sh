#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='probed files that are overwritten, and code that probes do not reach'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/pages.sh"

# f is at one offset in both programs, and starts with instructions of different lengths.
on_host '
	write_caller &&
	gcc -O2 -o old caller.c -xc - <<<"long f(long x) { return x + 1; }" &&
	gcc -O2 -o new caller.c -xc - <<<"long f(long x) { return x * 1000; }" &&
	build_workload wide <<<"int close(int); int main(void) { close(77); }" &&
	build_32_bit narrow <<<"int main(void) { call(NR_close, 77); return 0; }" &&
	build_bpf keep <<<"SEC(\"exec=./prog;f\") int f(void *ctx) { return 1; }" &&
	build_remap &&
	build_library v1/libf.so.1 1 &&
	build_library v2/libf.so.1 2 &&
	gcc -O2 -o plain caller.c v1/libf.so.1
'

test_expect_success 'cp over a probed program waits until the probes are gone' '
	cp old prog &&
	count --probe "exec=./prog;f" -- sh -c "./prog && cp new prog && ./prog" &&
	expect_results "10 9000" &&
	expect_summary f hits=10 &&
	expect_grep "^warning: .*prog. was opened for writing" stderr
'

test_expect_success 'under perf stat it waits too, and perf is stopped' '
	cp old prog &&
	expect_error "was opened for writing, so perf was stopped" "$STAGE_DIR/libexec/perf-bpf/perf" \
		stat -e keep.o -- sh -c "./prog && cp new prog && ./prog >result" &&
	wait_until -t 60 test -s result && expect_eq "$(cat result)" 9000
'

test_expect_success 'a copied breakpoint is taken out, even where only a tracer may write to code' '
	expect_copy_mended
'

test_expect_success 'system calls of a 32-bit program' '
	avoid_preemption &&
	count --probe syscalls:sys_enter_close --filter "fd == 77" -- sh -c "./wide && ./narrow" &&
	expect_summary syscalls:sys_enter_close kept=1 &&
	expect_gap 32_bit_calls "\(.narrow.\) is a 32-bit program" &&
	count --probe raw_syscalls:sys_enter --filter "id == 6" -- ./narrow &&
	expect_summary raw_syscalls:sys_enter kept=1 &&
	expect_no_grep ^warning stderr
'

test_expect_success '-a probes each version in use, and on overlayfs takes none for another' '
	mkdir upper scratch live &&
	modprobe overlay &&
	mount -t overlay -o lowerdir=v1,upperdir=upper,workdir=scratch none live &&
	test_when_finished "umount -l live" &&
	start_waiting env LD_LIBRARY_PATH=live ./plain &&
	start_waiting env LD_LIBRARY_PATH=v2 ./plain &&
	count_waiting -a --probe "exec=libf;f" &&
	expect_hits 20 &&
	count -a --probe "exec=libf;f" -- env LD_LIBRARY_PATH=v2 ./plain &&
	expect_hits 10 &&
	expect_no_probes
'

test_done
