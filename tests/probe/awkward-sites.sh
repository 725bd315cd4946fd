#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='instructions and memory that the kernel would mishandle'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/returns.sh"

grep -qw avx2 /proc/cpuinfo && test_set_prereq HW_AVX2

test_setup '
	write_filler && gcc -O2 -fno-builtin fill.c -o fill &&
	write_fault_server && gcc -O2 -g faults.c -o faults
'

# Each setting takes glibc to an older implementation, where the processor has a newer one.
for without in '' $(per_arch '-AVX512F,-AVX512VL -AVX512F,-AVX512VL,-AVX2' ''); do
	test_expect_success "memset is counted, with its arguments and its returns ($without)" '
		perf-bpf record --summary summary.json \
			--probe "exec=libc;memset c=\$arg2:s32 n=\$arg3:u64" --filter "n == 777" \
			--probe "exec=libc;memset%return c=\$arg2:s32 n=\$arg3:u64" --filter "n == 777" \
			-- env GLIBC_TUNABLES=glibc.cpu.hwcaps=$without ./fill 2>stderr &&
		expect_no_grep warning stderr &&
		for event in memset memset__return; do
			expect_eq "$(samples $event | grep -o " c=[0-9]*" | xargs)" "$(seq -f c=%g 0 99 | xargs)" ||
			return 1
		done
	'
done

test_expect_success 'no implementation of a string function is left out' '
	for glob in "mem*" "str*" "stp*" "w[cm]*" rawmemchr; do
		perf-bpf probe -v -x libc -D "e=$glob" >/dev/null 2>stderr &&
		expect_no_grep "+0.* cannot be probed" stderr || return 1
	done
'

only_on x86 test_expect_success HW_AVX2 'a probe passes only instructions that leave its values and its count alone' '
	build_workload vectors <<-\EOF &&
	#define FUNCTION(name, code) \
		long name(long *); \
		asm(".type " #name ", @function;" #name ":" code "; ret; .size " #name ", . - " #name);
	FUNCTION(v_two, "vpxor %xmm1, %xmm1, %xmm1; vmovdqu (%rdi), %xmm0; mov (%rdi), %rax")
	FUNCTION(v_store, "vmovdqu %xmm1, (%rdi); nop")
	FUNCTION(v_register, "vmovd %xmm1, %edi; nop")
	FUNCTION(v_entered, "vpxor %xmm1, %xmm1, %xmm1; 1: nop")
	FUNCTION(other, "jmp 1b")
	long global = 42;
	int main(void) { long pair[2] = { 7 }; other(pair); return v_two(pair) != 7; }
	EOF
	perf-bpf trace --probe "exec=./vectors;v_* first=+0(\$arg1):s64 all=@global:s64" -o lines \
		-- ./vectors 2>stderr &&
	expect_eq "$(grep -o "first=.*" lines)" "first=7 all=42" &&
	expect_grep "cannot be probed (3 functions): v_store, v_register, v_entered" stderr &&
	perf-bpf record --dry-run --probe "exec=./vectors;v_two" -- ./vectors >plan &&
	expect_grep "moved 8 bytes on" plan
'

only_on x86 test_setup 'a program with and without the mark for shadow stacks' '
	build_workload plain -O0 -fcf-protection=none <<-\EOF &&
	#include <stdio.h>
	void tick(void) { }
	int main(int argc, char **argv)
	{
		tick();
		puts("ready");
		return argc > 1 && fflush(stdout) + getchar() == 0;
	}
	EOF
	gcc -O0 -g -fcf-protection -Wl,-z,shstk plain.c -o marked
'

only_on x86 test_expect_success 'a probe on a call draws a warning in a file that is marked for shadow stacks' '
	expect_rows "./plain;plain.c:5" "1 main" -- ./plain &&
	expect_no_grep shadow stderr &&
	expect_rows "./marked;plain.c:5" "1 main" -- ./marked &&
	expect_grep "warning: .* is a call instruction.* shadow stack" stderr &&
	expect_rows "./marked;plain.c:6" "1 main" -- ./marked &&
	expect_no_grep shadow stderr
'

only_on x86 test_expect_success 'it is refused if the command asks for one' '
	on=GLIBC_TUNABLES=glibc.cpu.hwcaps=SHSTK &&
	expect_error "shadow stack" perf-bpf record --probe "exec=./marked;plain.c:5" -- env $on ./marked &&
	expect_error "shadow stack" env $on perf-bpf record --probe "exec=./marked;plain.c:5" -- ./marked &&
	env $on perf-bpf record --probe "exec=./plain;plain.c:5" -- ./plain
'

only_on x86 test_expect_success 'a running process shows that it has none' '
	mkfifo input &&
	{ ./marked wait <>input >output & } &&
	pid=$! &&
	test_when_finished "kill $pid" &&
	wait_until grep -q ready output &&
	perf-bpf record --dry-run -p $pid --probe "exec=./marked;plain.c:5" 2>stderr &&
	expect_no_grep shadow stderr
'

sections=('exec=./faults;place' 'exec=./faults;place%return')
! has_uprobe_links || sections+=('multi=yes;exec=./faults;place')
for section in "${sections[@]}"; do
	test_expect_success "an argument does not wait for a userfaultfd server: $section" '
		expect_faults_served "$section"
	'
done

test_done
