#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arm64
# test: arch ci
test_description='places where a probe would hang, corrupt or kill an arm64 program'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

SPINS='between an exclusive load and its store'

cat >code.S <<'EOF'
#define FN(name) .globl name; .type name, @function; name: .cfi_startproc;
#define END(name) .cfi_endproc; .size name, . - name
	.arch armv8.5-a+lse
	.text
FN(x_straight)	nop; 1: ldxr w1, [x0]; add w1, w1, 1; stxr w2, w1, [x0]; cbnz w2, 1b; ret; END(x_straight)
/* The store comes before the load, and the way out of the loop after it. */
FN(x_scattered)	b 2f; 1: add w1, w1, 1; stlxr w2, w1, [x0]; cbnz w2, 2f; ret
		2: ldaxr w1, [x0]; cmp w1, 100; b.lt 1b; clrex; ret; END(x_scattered)
FN(x_first)	ldxr w1, [x0]; add w1, w1, 1; stxr w2, w1, [x0]; cbnz w2, x_first; ret; END(x_first)

FN(ok_yield)	yield; add x0, x0, 1; ret; END(ok_yield)
FN(ok_float)	ldr d0, 1f; fcvtzs x0, d0; ret; 1: .double 7; END(ok_float)
FN(no_literal)	ldr x0, 1f; ret; 1: .word 0xd65f03c0, 0; END(no_literal)
FN(no_svc)	svc 0; ret; END(no_svc)
FN(no_braa)	.inst 0xd61f083f /* braaz x1 */; END(no_braa)
FN(no_casp)	casp x0, x1, x2, x3, [x4]; ret; END(no_casp)
FN(no_entered)	yield; 1: subs x0, x0, 1; b.gt 1b; ret; END(no_entered)
FN(marked)	adr x0, 1f; ldr w0, [x0]; ret; 1: .word 0xd65f03c0; END(marked)

FN(signs)	paciasp; stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; mov x29, sp; bl ok_yield
		add x0, x0, 1; ldp x29, x30, [sp], 16; .cfi_def_cfa_offset 0; autiasp; ret; END(signs)
	.section .note.GNU-stack, "", @progbits
EOF

cat >main.c <<'EOF'
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>
#define OWN __attribute__((noipa))
void x_straight(int *), x_scattered(int *), x_first(int *);
long ok_yield(long), ok_float(long), no_literal(void), marked(void), signs(long);
int total;
static inline __attribute__((always_inline)) int bumped(int n) { asm volatile("add %w0, %w0, 1" : "+r"(n)); return n; }
OWN void by_hand(int *p)
{
	int n, failed;

	do {
		asm volatile("ldxr %w0, %1" : "=r"(n) : "Q"(*p));
		n = bumped(n);
		asm volatile("eor %w0, %w0, wzr" : "+r"(n)); /* inside */
		STAP_PROBE(app, inside);
		asm volatile("stxr %w0, %w2, %1" : "=&r"(failed), "=Q"(*p) : "r"(n));
	} while (failed);
}
static inline __attribute__((always_inline)) void atomic_add(int *p, int n)
{
	__atomic_fetch_add(p, n, __ATOMIC_SEQ_CST); /* atomic */
}
OWN void by_compiler(int *p, int n)
{
	asm volatile("nop");
	atomic_add(p, n);
}
OWN long own_pid(void)
{
	register long number asm("x8") = 172, result asm("x0");

	asm volatile("svc 0" : "=r"(result) : "r"(number)); /* call */
	return result;
}
int main(void)
{
	alarm(100);
	for (int i = 0; i < 3; i++) {
		x_straight(&total), x_scattered(&total), x_first(&total), by_hand(&total);
		by_compiler(&total, 10 + i);
		printf("%d %ld %lx %lx %ld %d\n", total, ok_float(i), no_literal(), marked(), signs(i), own_pid() > 0);
	}
}
EOF

cat >hooks.S <<'EOF'
#define FN(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
/* Each goes to its second argument, or else to the fallback. */
	.text; .type fallback, @function
fallback:	mov x0, 5; ret; END(fallback)
FN(by_call)	.cfi_startproc; stp x29, x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset 30, -8
		cbnz x1, 1f; adr x1, fallback; 1: blr x1
		ldp x29, x30, [sp], 16; .cfi_def_cfa_offset 0; ret; .cfi_endproc; END(by_call)
FN(by_jump)	adr x16, fallback; cbnz x1, 2f; 1: br x16; 2: mov x16, x1; b 1b; END(by_jump)
FN(by_far_jump)	cbnz x1, 2f; adr x16, fallback; 1: br x16; .rept 1100; nop; .endr
		2: mov x16, x1; b 1b; END(by_far_jump)
	.section .note.GNU-stack, "", @progbits
EOF

cat >user.cc <<'EOF'
extern "C" long by_call(long, long (*)(long));
static long refuse(long n) { throw n; }
int main()
{
	try { by_call(0, refuse); } catch (long) {}
	return by_call(0, nullptr) != 5;
}
EOF

cat >outlined.c <<'EOF'
#define _GNU_SOURCE
#include <string.h>
volatile long a, b, c;
#define LEAF(n) __attribute__((noinline)) long leaf##n(long x) \
	{ a = x; b = x * 7; c = x ^ 99; a = x + 5; b = x - 3; return x + n; }
LEAF(1) LEAF(2) LEAF(3) LEAF(4)
int main(int argc, char **argv)
{
	return leaf1(1) + leaf2(2) + leaf3(3) + leaf4(4) != 20 || *(char *)rawmemchr(*argv, 0);
}
EOF

line_of() {
	grep -nF "/* $1 */" main.c | cut -d: -f1
}

# offset_of FUNCTION N: the file offset of the byte N bytes into it.
offset_of() {
	printf 0x%x $((0x$(sed -n "s/ T $1$//p" symbols) + $2))
}

# run DEFINITION...: ./w prints what it does without probes. The messages go to ./stderr.
run() {
	perf-bpf record -x "${program:-./w}" "${@/#/--probe=}" -- "${program:-./w}" >got 2>stderr ||
		fail "$(cat stderr)" || return
	test_cmp want got
}

test_setup '
	gcc -O2 -g -mno-outline-atomics -o w main.c code.S && nm w >symbols &&
	strip -o stripped w && ./w >want
'

test_expect_success 'nothing may lie between an exclusive load and its store' '
	for point in x_straight+8 x_scattered+4 x_scattered+24 x_scattered+28 bumped %app:inside \
		"main.c:$(line_of inside)"; do
		expect_error "$SPINS" perf-bpf probe -x ./w -D "$point" || return 1
	done &&
	expect_error "$SPINS" perf-bpf probe -x ./stripped -D "$(offset_of x_straight 8)" &&
	expect_error "an exclusive load or store" perf-bpf probe -x ./w -D x_straight+12 &&
	expect_error "an exclusive load or store" perf-bpf probe -x ./w -D x_first
'

test_expect_success 'all that surrounds them can be probed' '
	run "before=x_s*" after=x_straight+20 out=x_scattered+32 "back=x_*%return" &&
	expect_samples 6 before && expect_samples 3 after && expect_samples 0 out &&
	expect_samples 9 back__return
'

for compiler in gcc clang; do
	test_expect_success "an atomic operation of $compiler counts once, before its loop" '
		$compiler -w -Dnoipa=noinline -O2 -g -mno-outline-atomics -o atomic main.c code.S &&
		program=./atomic run "line=main.c:$(line_of atomic)" atomic_add &&
		expect_no_grep "cannot be probed\|loop" stderr &&
		expect_samples 3 line && expect_samples 3 atomic_add
	'
done

test_expect_success 'a probe on a refused instruction moves if that changes nothing' '
	run "ok=ok_* n=\$arg1:s64" "auth=signs+24 r=%x0:s64" "call=main.c:$(line_of call)" &&
	expect_fields ok n=0 n=0 n=1 n=1 n=2 n=2 &&
	expect_fields auth r=2 r=3 r=4 && expect_samples 3 call
'

test_expect_success 'and else the error names the instruction' '
	while read -r point text; do
		expect_error "$text" perf-bpf probe -x ./w -D "$point" || return 1
	done <<-\EOF
	no_literal a load of a literal
	no_svc a system call instruction
	no_braa a branch that authenticates
	no_casp a casp instruction
	no_entered a hint such as yield
	EOF
'

test_expect_success 'data among the code is never probed, even where it looks like a return' '
	for point in no_literal+8 marked+12; do
		expect_error "it is data among the code" perf-bpf probe -x ./w -D $point || return 1
	done &&
	expect_error "it is data among the code" perf-bpf probe -x ./stripped -D "$(offset_of no_literal 8)" &&
	run "no_literal%return r=\$retval:x64" &&
	expect_fields no_literal__return r=0xd65f03c0 r=0xd65f03c0 r=0xd65f03c0
'

test_expect_success 'mapping symbols are no names' '
	readelf -sW w | expect_grep " [$]d$" - &&
	perf-bpf probe -x ./w -F "*" >names && expect_grep signs names && expect_no_grep "[$]" names
'

test_expect_success 'an address must be aligned' '
	expect_error "inside an instruction" perf-bpf probe -x ./w -D signs+2 &&
	expect_error "no valid instruction" perf-bpf probe -x ./stripped -D "$(offset_of signs 2)"
'

test_expect_success 'a return probe must come before x30 is signed or saved' '
	expect_error "already signed" perf-bpf probe -x ./stripped -D "$(offset_of signs 4)%return" &&
	expect_error "already saved" perf-bpf probe -x ./stripped -D "$(offset_of signs 8)%return" &&
	expect_error "set up its frame" perf-bpf probe -x ./stripped -D "$(offset_of signs 16)%return" &&
	expect_error "only one of" perf-bpf probe -x ./w -D signs+4%return &&
	expect_error "only one of" perf-bpf record --probe uretprobe/./w:signs+4 -- ./w &&
	program=./stripped run "s=$(offset_of signs 0)%return r=\$retval:s64" &&
	expect_fields s__return r=2 r=3 r=4
'

test_expect_success 'a pointer with a fallback may still lead to code that throws' '
	gcc -shared -o hooks.so hooks.S && g++ -o user user.cc ./hooks.so &&
	perf-bpf record -x ./hooks.so --probe "by_call%return r=\$retval:s64" \
		--probe "by_jump%return" --probe "by_far_jump%return" -- sh -c ./user 2>stderr &&
	expect_fields by_call__return r=5 &&
	expect_grep "notice: .* throws .*: by_jump, by_far_jump;" stderr
'

test_expect_success 'a caller without a frame survives return probes on itself and its callee' '
	clang -Oz -fno-builtin -o outlined outlined.c &&
	objdump -d --disassemble=leaf1 outlined | expect_grep "bl.*OUTLINED" - &&
	perf-bpf record -x ./outlined --probe "leaf*%return r=\$retval:s64" \
		--probe "OUTLINED*%return" --probe "exec=libc;rawmemchr%return" \
		--probe "exec=libc;strlen%return" -- ./outlined &&
	expect_fields leaf__return r=2 r=4 r=6 r=8 && expect_samples 1 rawmemchr__return
'

test_done
