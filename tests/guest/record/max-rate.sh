#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: uprobes
test_description='--max-rate in the kernel'
. "$(dirname "$0")/../../lib/test.sh"

# The workload is busy until all that it hits has been detached, and is then looked at from inside.
on_host '
	build_workload w <<-\EOF &&
	#include <fcntl.h>
	#include <stdlib.h>
	#include <sys/syscall.h>
	#include <unistd.h>
	__attribute__((noipa)) void hot(void) { __asm__ volatile("nop"); }
	#ifdef __x86_64__
	#define IS_PROBED(code) (*(volatile unsigned char *)code == 0xcc)
	#else
	#define IS_PROBED(code) (((volatile unsigned *)code)[0] == 0xd42000a0 || ((volatile unsigned *)code)[1] == 0xd42000a0)
	#endif
	int main(void)
	{
		alarm(100);
		for (int i = 0; i < 5; i++)
			syscall(SYS_getpgid, 0);
		while (system("test $(grep -c \"was detached\" stderr) = 6"))
			for (int i = 0; i < 1000; i++) {
				syscall(SYS_sched_get_priority_max, 0);
				hot();
			}
		if (system("while grep get_priority_max /sys/kernel/debug/kprobes/list | grep -qv DISABLED; do sleep 0.1; done"))
			return 1;
		while (IS_PROBED(hot))
			usleep(10000);
		for (int i = 0; i < 5; i++)
			syscall(SYS_getpgid, 0);
	}
	EOF
	build_bpf link <<-\EOF
	SEC("raw_tp/sys_enter") int enter(void *ctx) { return 0; }
	EOF
'

test_expect_success 'kprobes, tracepoints, uprobes and links are detached, and the rest goes on' '
	perf-bpf record -B --max-rate 500 --summary summary.json \
		--probe "k=${SYS}sched_get_priority_max" --filter "comm == none" \
		--probe "r=${SYS}sched_get_priority_max%return \$duration" \
		--probe syscalls:sys_enter_sched_get_priority_max \
		-e syscalls:sys_exit_sched_get_priority_max -e link.o --probe "exec=./w;hot" \
		-e sched:sched_stat_runtime \
		--probe syscalls:sys_enter_getpgid --filter "comm == w" -- ./w 2>stderr &&
	expect_eq "$(jq ".detached | length" summary.json)" 6 &&
	expect_eq "$(jq "[.events[] | select(.detached_after_ms and .hits >= 500)] | length" summary.json)" 5 &&
	expect_grep "does not watch sched:sched_stat_runtime" stderr &&
	expect_summary k kept=0 missed=0 &&
	expect_summary r__return filtered=0 failed_reads=0 &&
	expect_summary syscalls:sys_enter_getpgid kept=10 lost=0 &&
	perf script -F event >events &&
	for event in r__return hot syscalls:sys_{enter,exit}_sched_get_priority_max; do
		expect_eq "$(grep -c "$event:" events)" "$(summary_field $event kept)" || return 1
	done &&
	expect_no_probes
'

test_done
