#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # These are perf-bpf's variables.
# test: arch ci
test_description="system calls' arguments and names, of 64-bit and of 32-bit programs"
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w -static <<-\EOF &&
	#include <sys/syscall.h>
	#include <unistd.h>
	int main(void)
	{
		int ends[2];

		return pipe(ends) || write(ends[1], "a", 1) != 1 || read(ends[0], ends, 1) != 1 ||
		       syscall(SYS_splice, -1, 2L, -3, 4L, 55L, 6) != -1;
	}
	EOF
	build_32_bit narrow <<<"int main(void) { return call(NR_getpid, 0) < 0 || !call(NR_close, 77); }" &&
	cat >calls.c <<-\EOF &&
	#include <perf-bpf.h>
	#define ALL_SIX (in == -1 && from == 2 && out == -3 && to == 4 && len == 55 && flags == 6)
	unsigned long at_entry, at_return;
	const struct pt_regs *saved;
	SEC("ksyscall/splice") int BPF_KSYSCALL(enter, int in, long from, int out, long to, long len, int flags)
	{
		saved = PT_REGS_SYSCALL_REGS(ctx);
		return ALL_SIX;
	}
	SEC("kretsyscall/splice") int BPF_KRETPROBE(leave, long result) { return result == -9; }
	SEC("kprobe/vfs_write") int BPF_KPROBE(in) { return BPF_KPROBE_READ_RET_IP(at_entry, ctx), 1; }
	SEC("kretprobe/vfs_read") int BPF_KRETPROBE(out)
	{
	#ifdef __TARGET_ARCH_x86
		at_return = PT_REGS_IP(ctx);
	#else
		BPF_KRETPROBE_READ_RET_IP(at_return, ctx);
	#endif
		return 1;
	}
	/* By now the result is among the saved registers, and on arm64 in the place of an argument. */
	SEC("syscalls:sys_exit_splice") int after(void *ctx)
	{
		return (int)PT_REGS_PARM1_CORE_SYSCALL(saved) == -1 && PT_REGS_RC_CORE(saved) == -9;
	}
	LICENSE("GPL");
	EOF
	dump_object calls.c
'

test_expect_success "libbpf's macros give all six arguments, and the first one after the call too" '
	avoid_preemption &&
	perf-bpf record -B -N -e calls.o --summary summary.json -- ./w &&
	expect_eq "$(jq -c "[.events[] | [.hits, .kept]] | unique" summary.json)" "[[1,1]]"
'

test_expect_success "and the address that a function returns to, as \$caller does" '
	perf-bpf trace -o out -e calls.o --map-dump at_entry,at_return -- ./w &&
	perf-bpf trace -o expected --probe "w=vfs_write at_entry=caller:u64" --probe "r=vfs_read at_return=caller:u64" ./w &&
	expect_eq "$(sed -n "s/^\(at_.*\): /\1=/p" out)" "$(grep -o "at_.*" expected)"
'

test_expect_success 'so do probes, and a call chain from an entry has the caller' '
	perf-bpf trace -o out -g --probe "ksyscall/splice \$arg1:s32 \$arg2:s64 fd_out \$arg4:s64 len flags" \
		--probe "kretsyscall/splice fd_in \$retval:errno" --probe "inner=${SYS}splice caller" -- ./w &&
	expect_grep "sys_splice: arg1=-1 arg2=2 fd_out=-3 arg4=4 len=55 flags=6$" out &&
	expect_grep "sys_splice__return: fd_in=-1 retval=-EBADF$" out &&
	expect_eq "$(grep -A2 "sys_splice: " out | sed -n "3s/^	\([^+]*\).*/\1/p")" \
		"$(sed -n "s/.*inner: caller=\([^+]*\).*/\1/p" out)"
'

test_expect_success 'the calls of a 32-bit program have names of their own' '
	avoid_preemption &&
	perf-bpf trace -o out --probe "raw_syscalls:sys_enter call=id:syscall" \
		--filter "comm == narrow || call == splice" -- sh -c "./w; ./narrow" &&
	expect_eq "$(sed -n "s/.*call=//p" out | xargs)" "splice ${COMPAT}getpid ${COMPAT}close ${COMPAT}exit"
'

test_expect_success 'an event that cannot see them says so' '
	avoid_preemption &&
	perf-bpf trace -o out --probe syscalls:sys_enter_close -- ./narrow 2>stderr &&
	test_must_be_empty out &&
	expect_grep "is a 32-bit program, whose system calls" stderr
'

test_done
