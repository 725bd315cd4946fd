#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='tracepoints that several tools use on one target'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w -fno-omit-frame-pointer <<-\EOF &&
	#include <unistd.h>
	int main(void) { for (int i = 0; i < 10; i++) lseek(99, i, SEEK_SET); }
	EOF
	build_workload binary -w <<<"int main(void) { write(99, \"a\\0b\", 4); }" &&
	build_bpf nested <<-EOF &&
	SEC("seek=${SYS}lseek") int outer(void *ctx) { return bpf_printk("x") < 0; }
	SEC("bpf_trace:bpf_trace_printk") int inner(void *ctx) { return 1; }
	EOF
	cat >unlicensed.c <<-\EOF &&
	__attribute__((section("syscalls:sys_exit_lseek"))) int none(void *ctx) { return 0; }
	EOF
	clang -O2 -target bpf -c unlicensed.c
'

test_setup 'stock perf and two runs, on one target' '
	(
		avoid_preemption &&
		perf stat -x, -o counts -e syscalls:sys_enter_lseek -- \
		perf-bpf record -B --call-graph fp,3 -o kernel.data -e syscalls:sys_enter_lseek -e sched:sched_process_exec -- \
		perf-bpf record -B --call-graph fp,3 -o copies.data --summary shared.json -e unlicensed.o --probe sched:sched_process_exec \
			--probe syscalls:sys_enter_lseek --filter "offset >= 6" -- ./w 2>shared.err
	) &&
	for data in kernel copies; do
		perf script -i $data.data --kallsyms /dev/null --comms w -F event,period,trace,ip \
			>$data.text || return 1
	done
'

test_expect_success 'stock perf and two runs each get what they ask for' '
	cp shared.json summary.json &&
	expect_summary syscalls:sys_enter_lseek hits=10 kept=4 lost=0 &&
	expect_eq "$(cut -s -d, -f1 counts)" \
		"$(sed -n "s/^syscalls:sys_enter_lseek: \([0-9]*\) kept, 0 lost$/\1/p" shared.err)" &&
	expect_eq "$(grep -c "fd: 0x00000063" kernel.text)" 10
'

test_expect_success 'the copies have the fields, places and stacks of the samples of the kernel' '
	awk -v RS= -v ORS="\n\n" "!/offset: 0x0000000[0-5]/" kernel.text >expected &&
	expect_grep "filename=./w pid=" expected &&
	test_cmp expected copies.text
'

test_expect_success 'where a verdict must hold for all, that is said' '
	expect_grep "sys_exit_lseek: .* hidden from other tools too, as the program has no GPL" shared.err &&
	expect_eq "$(grep -c hidden shared.err)" 1
'

test_expect_success 'hits that come inside another program are reported as missed' '
	perf-bpf record -N -e nested.o --summary summary.json -- ./w 2>stderr &&
	expect_summary seek hits=10 &&
	expect_summary bpf_trace:bpf_trace_printk hits=0 missed=10 &&
	expect_grep "did not show the program 10 hits" stderr
'

test_expect_success 'a buffer that the kernel copies into the record is printed whole, or is no field' '
	event=syscalls:sys_enter_write &&
	perf-bpf record -B -e $event -- ./binary &&
	perf-bpf trace -e $event -- ./binary >lines &&
	if grep -q __buf_val /sys/kernel/tracing/events/${event/://}/format; then
		expect_samples 1 $event "buf: 0x[0-9a-f]+ .61 00 62 00., count" &&
		expect_grep -F "count=4 __buf_val=\"a\\x00b\\x00\"" lines &&
		expect_error "hides the field" perf-bpf trace --probe $event --by __buf_val -- ./binary
	else
		expect_samples 1 $event "buf: 0x[0-9a-f]+, count" &&
		expect_grep "count=4$" lines &&
		expect_error "no field" perf-bpf trace --probe $event --by __buf_val -- ./binary
	fi
'

test_done
