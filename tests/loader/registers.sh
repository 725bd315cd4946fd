#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch ci
test_description='the same source reads registers on every architecture, and what is for another is refused'
. "$(dirname "$0")/../lib/test.sh"

# other_object NAME [CLANG-OPTION...] <PROGRAMS: NAME.o, with the other architecture's registers as
# its exported headers have them.
other_object() {
	{
		if [ "$TEST_ARCH" = x86 ]; then
			echo '#define __TARGET_ARCH_arm64'
			echo 'struct user_pt_regs { unsigned long regs[31], sp, pc, pstate; } ATTRIBUTE;'
			echo 'struct sample { struct user_pt_regs regs; unsigned long period; } ATTRIBUTE;'
		else
			echo '#define __TARGET_ARCH_x86'
			echo 'struct pt_regs { unsigned long r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax,'
			echo 'rcx, rdx, rsi, rdi, orig_rax, rip, cs, eflags, rsp, ss; } ATTRIBUTE;'
			echo 'struct sample { struct pt_regs regs; unsigned long period; } ATTRIBUTE;'
		fi
		printf '#include <%s>\n' linux/bpf.h bpf/bpf_helpers.h bpf/bpf_tracing.h
		echo 'char _license[] SEC("license") = "GPL";'
		cat
	} >"$1.c" &&
		clang -target bpf -O2 -g -DATTRIBUTE= -w -idirafter "/usr/include/$MULTIARCH" -c -o "$1.o" "$1.c" "${@:2}"
}

test_setup '
	build_workload w -no-pie <<-\EOF &&
	#include <sys/sdt.h>
	void *returns_to;
	__attribute__((noipa)) void called(void) { returns_to = __builtin_return_address(0); }
	__attribute__((noipa)) long f(long a, int b, long c, long d, long e, long n)
	{
		STAP_PROBE3(w, mark, n, b, -7);
		return n + 100;
	}
	__attribute__((noipa)) void last(void *returned_to, void *self) { __asm__("nop"); }
	int main(void)
	{
		for (int i = 0; i < 3; i++)
			f(1, -2, 3, 4, 5, i);
		called();
		last(returns_to, last);
	}
	EOF
	cat >reads.h <<-\EOF
	#include <bpf/usdt.bpf.h>
	unsigned long caller;
	SEC("uprobe/./w:called") int BPF_UPROBE(called)
	{
	#ifdef __TARGET_ARCH_x86
		bpf_probe_read_user(&caller, sizeof(caller), (void *)PT_REGS_RET(ctx));
	#else
		BPF_KPROBE_READ_RET_IP(caller, ctx);
	#endif
		return 1;
	}
	SEC("uprobe/./w:f") int BPF_UPROBE(in, long a, int b, long c, long d, long e, long n)
	{
		return a == 1 && b == -2 && c == 3 && d == 4 && e == 5 && n < 2 &&
		       PT_REGS_PARM2_CORE(ctx) == PT_REGS_PARM2(ctx) && PT_REGS_PARM6_CORE(ctx) == n;
	}
	SEC("uretprobe/./w:f") int BPF_URETPROBE(out, long result) { return result == 102; }
	SEC("usdt/./w:w:mark") int BPF_USDT(mark, long n, int b, int c) { return n && b == -2 && c == -7; }
	SEC("uprobe/./w:last") int BPF_UPROBE(end, unsigned long returned_to, unsigned long self)
	{
		return returned_to == caller && PT_REGS_IP(ctx) == self;
	}
	LICENSE("GPL");
	EOF
'

for first in '<linux/types.h>' '"vmlinux.h"'; do
	test_expect_success "arguments, results, markers and addresses, after $first" '
		printf "#include %s\n" "$first" "<perf-bpf.h>" \"reads.h\" >reads.c &&
		perf-bpf record -B -N -e reads.c --clang-opt="-Wall -Werror" --summary summary.json -- ./w 2>stderr &&
		expect_no_grep warning stderr &&
		expect_eq "$(jq -c "[.events[] | [.hits, .kept]] | sort" summary.json)" "[[1,1],[1,1],[3,1],[3,2],[3,2]]"
	'
done

test_expect_success "an object that reads the other architecture's registers is refused" '
	relocated="-DATTRIBUTE=__attribute__((preserve_access_index))" &&
	other_object plain <<<"SEC(\"uprobe/./w:f\") int BPF_KPROBE(p, long a) { return a; }" &&
	other_object relocated "$relocated" <<<"SEC(\"uprobe/./w:f\") int BPF_KPROBE(p, long a) { return a; }" &&
	other_object period <<<"SEC(\"perf_event\") int p(struct sample *ctx) { return ctx->period; }" &&
	for object in plain relocated period; do
		expect_error "reads the registers of $OTHER_ARCH_NAME, but this machine is $ARCH_NAME" \
			perf-bpf record -e $object.o -- touch ran || return 1
	done &&
	test ! -e ran
'

test_expect_success 'one that takes its values from the section name runs, and one in between draws a warning' '
	other_object mixed <<-\EOF &&
	SEC("exec=./w;named=f n") int named(struct pt_regs *ctx, int err, long n) { return n == 1; }
	static __noinline int first(struct pt_regs *ctx) { return PT_REGS_PARM1(ctx); }
	SEC("?exec=./w;passed=f") int passed(struct pt_regs *ctx) { return first(ctx); }
	EOF
	perf-bpf record -B -N -e mixed.o --summary summary.json -- ./w 2>stderr &&
	expect_summary named hits=3 kept=1 && expect_no_grep warning stderr &&
	perf-bpf record -e mixed.o/prog:passed=on/ --dry-run 2>stderr &&
	expect_grep "^warning: mixed.o was compiled for $OTHER_ARCH_NAME: .*.passed." stderr
'

test_expect_success 'a program for the other architecture, or a 32-bit one, is named for what it is' '
	echo "void _start(void) {}" >other.c &&
	clang "--target=$OTHER_CPU-linux-gnu" -g -nostdlib -static -fuse-ld=lld -o other other.c &&
	build_32_bit narrow <<<"int main(void) { return call(NR_pause, 0); }" &&
	{ ./narrow & } && pid=$! && test_when_finished "kill $pid" &&
	wait_until grep -q narrow /proc/$pid/comm &&
	said="is for $OTHER_ARCH_NAME, and this perf-bpf is for $ARCH_NAME" &&
	expect_error "$said" perf-bpf probe -x ./other -F &&
	expect_error "$said" perf-bpf probe -k ./other -D _start &&
	expect_error "$said" perf-bpf probe -m ./other -D _start &&
	expect_error "$said" perf-bpf list -x ./other &&
	expect_error "$said" perf-bpf trace --probe "exec=./other;_start" -- true &&
	test_expect_code 126 perf-bpf trace --probe "exec=libc;write" -- ./other 2>stderr &&
	expect_grep "$said" stderr &&
	expect_error "but a 32-bit one" perf-bpf probe -x ./narrow -F &&
	expect_error "but a 32-bit one" perf-bpf trace --probe "exec=./narrow;main" -- true &&
	expect_error "but a 32-bit one" perf-bpf trace --dry-run --probe main -- ./narrow &&
	expect_error "but a 32-bit one" perf-bpf trace --dry-run --probe main -p $pid
'

test_done
