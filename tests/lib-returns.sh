# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of return probes that could harm their target. Source it after lib.sh.

# expect_rows SECTION ROW... -- COMMAND...: COMMAND prints what it does without probes, and the
# table by function has exactly these rows, each "COUNT NAME" and then "?" if it is doubtful.
# The messages go to ./stderr.
expect_rows() {
	local section=$1 rows=()
	while shift && [ "$1" != -- ]; do
		rows+=("$1")
	done
	"${@:2}" >want || return
	perf-bpf trace --probe "exec=$section" --by func -o table "$@" >got 2>stderr ||
		fail "status $?: $(cat stderr)" || return
	diff -u want got >&2 &&
		awk '$1 ~ /^[0-9]/ { $1 = $1; print }' table | sort |
		diff -u <(printf '%s\n' "${rows[@]}" | sort) - >&2
}

# coroutines.c: main() calls co_enter() 5 times, and the coroutine returns from co_leave() 4 times.
# A macro chooses the switch: OWN, UCONTEXT, LONGJMP, BOOST, or ELSEWHERE for that of switch.c.
write_coroutines() {
	cat >switch.c <<-\EOF &&
	asm(".text; .globl sw; .type sw, @function; sw:"
	    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
	    "mov %rsp, (%rdi); mov %rsi, %rsp;"
	    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret; .size sw, . - sw");
	EOF
	cat >coroutines.c <<-\EOF
	#include <setjmp.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <ucontext.h>
	#define SIZE 65536
	#define FUNCTION __attribute__((noipa))
	static void body(void);
	#if defined UCONTEXT
	static ucontext_t outer, inner;
	#define SWITCH(from, to) swapcontext(&from, &to)
	static void start(char *stack)
	{
		getcontext(&inner);
		inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = SIZE };
		makecontext(&inner, body, 0);
	}
	#elif defined LONGJMP
	static jmp_buf outer, inner;
	#define SWITCH(from, to) if (!_setjmp(from)) _longjmp(to, 1)
	static void first(void) { SWITCH(inner, outer); body(); }
	FUNCTION static void start(char *stack)
	{
		if (!_setjmp(outer))
			asm volatile("mov %0, %%rsp; call *%1" :: "r"(stack + SIZE), "r"(first));
	}
	#elif defined BOOST
	struct transfer { void *context, *data; };
	struct transfer jump_fcontext(void *to, void *data);
	void *make_fcontext(void *top, size_t size, void (*)(struct transfer));
	static void *outer, *inner;
	#define SWITCH(from, to) to = jump_fcontext(to, NULL).context
	static void first(struct transfer from) { outer = from.context; body(); }
	static void start(char *stack) { inner = make_fcontext(stack + SIZE, SIZE, first); }
	#else
	#ifdef OWN
	#include "switch.c"
	#endif
	void sw(void **from, void *to);
	static void *outer, *inner;
	#define SWITCH(from, to) sw(&from, to)
	static void start(char *stack) { ((void **)(inner = stack + SIZE - 64))[6] = body; }
	#endif
	FUNCTION long co_leave(long n) { SWITCH(inner, outer); return n + 100; }
	FUNCTION long co_enter(long n) { SWITCH(outer, inner); return n + 200; }
	static void body(void) { for (long n = 0;; n++) printf("inner %ld\n", co_leave(n)); }
	int main(void)
	{
		start(malloc(SIZE));
		for (long n = 0; n < 5; n++)
			printf("outer %ld\n", co_enter(n));
	}
	EOF
}
