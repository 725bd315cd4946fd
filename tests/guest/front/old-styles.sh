#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='old programs on kprobes and tracepoints, through the "perf" front'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w <<-\EOF &&
	#include <fcntl.h>
	#include <unistd.h>
	int main(void)
	{
		int fd = open("/dev/null", O_WRONLY);

		for (int i = 1; i <= 10; i++)
			write(fd, "0123456789", i), getppid();
		getpgid(0);
	}
	EOF
	cat >probes.c <<-EOF &&
	#include <bpf/bpf.h>
	#include <uapi/linux/ptrace.h>
	SEC("plain=vfs_write") static int plain(struct pt_regs *ctx) { return ctx->$ARG3_MEMBER > 8; }
	int probe(ksys_write, %$ARG3_REG)(void *ctx, int err, long count) { return !err && count <= 3; }
	license(GPL);
	EOF
	cat >calls.c <<-\EOF &&
	#include <stdio.h>
	struct call { u64 header; long number, arg[6]; };
	bpf_map(next, PROG_ARRAY, u32, u32, 1);
	int syscall_enter(write)(struct call *args)
	{
		bpf_tail_call(args, &next, 0);
		if (args->arg[2] == 5)
			puts("five");
		return args->arg[2] & 1;
	}
	int syscall_exit(write)(struct call *args) { return args->arg[0] == 10; }
	SEC("syscalls:sys_enter_getp[pg]id") int both(void *args) { return 1; }
	SEC("!syscalls:sys_enter_nothing") int unattached(void *args) { return 1; }
	license(GPL);
	EOF
	dump_object probes.c && dump_object calls.c
'

PATH=$STAGE_DIR/libexec/perf-bpf:$PATH

test_expect_success 'kprobes, syscalls by macro and by glob, a "!" program and puts' '
	avoid_preemption &&
	perf record -N --event probes.o --event calls.o ./w &&
	perf script >out &&
	for expected in perf_bpf_probe:plain=2 perf_bpf_probe:ksys_write=3 sys_enter_write=5 \
		sys_exit_write=1 sys_enter_getppid=10 sys_enter_getpgid=1 "BPF string=1"
	do
		expect_eq "${expected%=*}=$(grep -c "${expected%=*}:" out)" "$expected" || return 1
	done
'

test_expect_success 'perf stat counts the same' '
	avoid_preemption &&
	perf stat -x, -o counts -e probes.o,calls.o ./w 2>output &&
	expect_eq "$(awk -F, "/:/ && \$3 { sub(/.*:/, \"\", \$3); print \$3 \"=\" \$1 }" counts | sort | paste -sd,)" \
		ksys_write=3,plain=2,sys_enter_getpgid=1,sys_enter_getppid=10,sys_enter_write=5,sys_exit_write=1 &&
	expect_grep -F "__bpf_stdout__(five)" output &&
	expect_no_probes
'

test_expect_success 'so does perf 6.12, for the whole system' '
	avoid_preemption &&
	PATH=$STAGE_DIR/libexec/perf-bpf:${PERF_6_12%/*}:$PATH perf stat -a -x, -o counts -e calls.o \
		./w 2>output &&
	expect_grep "^10,,syscalls:sys_enter_getppid," counts &&
	expect_grep "^1,,syscalls:sys_exit_write," counts
'

test_done
