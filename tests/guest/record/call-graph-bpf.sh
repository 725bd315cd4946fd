#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: uprobes
# test: arch ci
test_description='whole stacks at kprobes, uprobes, tracepoints and samples'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

on_host '
	write_workload_header &&
	build_bpf kept <<-\EOF &&
	SEC("unmap=__vm_munmap") int in_kernel(void *ctx) { return 1; }
	SEC("exec=./w;touch=touch page[0]") int in_user(void *ctx) { return 1; }
	SEC("syscalls:sys_exit_munmap") int at_tracepoint(void *ctx) { return 1; }
	EOF
	build_workload w <<-\EOF
	#include "work.h"
	#include <pthread.h>
	FRAME void faulty(void) { fault(); }
	FRAME void *idle(void *arg) { return arg; }
	int main(int argc, char **argv)
	{
		pthread_t id;

		for (int i = 0; i < 100; i++)
			faulty();
		return argc > 1 && (pthread_create(&id, 0, idle, 0) || pthread_join(id, 0));
	}
	EOF
'

test_expect_success '--call-graph bpf at kprobes, uprobes and tracepoints' '
	avoid_preemption &&
	perf-bpf record -e kept.o -e syscalls:sys_enter_munmap --call-graph bpf ./w 2>stderr &&
	expect_grep "user stacks: .* whole, 0 cut" stderr &&
	expect_no_grep warning stderr &&
	fold_perf_data &&
	expect_eq "$(weight ";$MAIN;faulty;touch$")" 100 &&
	expect_eq "$(weight ";$MAIN;faulty;[_a-zA-Z]*munmap(;|$)")" 300
'

test_expect_success '--call-graph bpf on samples' '
	perf-bpf record -e page-faults:u -c 1 --call-graph bpf true &&
	expect_chains_start_at_samples
'

test_expect_success 'trace --by stack at a kprobe and a tracepoint' '
	avoid_preemption &&
	perf-bpf trace --probe "unmap=__vm_munmap len=\$arg2" --probe syscalls:sys_enter_munmap \
		--sum len --by stack -o out.folded ./w &&
	expect_eq "$(weight ";$MAIN;faulty;munmap;$SYSCALL_ENTRY;.*_sys_munmap;__vm_munmap$")" 409600 &&
	expect_eq "$(weight ";$MAIN;faulty;munmap(;|$)")" 819200
'

test_expect_success 'a kernel function has its caller at its entry and at its return, in each mode' '
	probes=(--probe __vm_munmap --probe __vm_munmap%return) &&
	ways=("fp --probe __vm_munmap" "bpf --probe __vm_munmap") &&
	if [ "$GUEST_KERNEL" = newest ]; then ways+=("fp --probe multi=yes;__vm_munmap"); fi &&
	for way in "${ways[@]}"; do
		perf-bpf record -N --call-graph $way ./w &&
		fold_perf_data &&
		expect_between 100 "$(weight "_sys_munmap;__vm_munmap$")" 110 || return 1
	done &&
	perf-bpf trace "${probes[@]}" --by stack -o out.folded ./w &&
	expect_eq "$(weight ";faulty;.*;${SYS}munmap;__vm_munmap$") $(weight ";faulty;.*;${SYS}munmap$")" "100 100"
'

test_expect_success 'a thread has no caller as it leaves clone()' '
	perf-bpf trace --probe schedule_tail%return --by stack -o out.folded ./w thread &&
	expect_stacks . "^w;[_A-Za-z]*clone3?;ret_from_fork"
'

test_done
