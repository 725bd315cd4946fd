# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of return probes that could harm their target. Source it after test.sh.

# expect_rows SECTION ROW... -- COMMAND...: COMMAND prints what it does without probes, and the
# table by function has exactly these rows, each "COUNT NAME", or "COUNT? NAME" if doubtful.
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
# A macro chooses the switch: OWN, UCONTEXT, LONGJMP, BOOST, or that of switch.c, linked
# (ELSEWHERE) or LOADED from ./libswitch.so. With the last, via_*() make the calls by pointer.
write_coroutines() {
	cat >switch.c <<-\EOF &&
	#ifdef __aarch64__
	asm(".text; .globl sw; .type sw, @function; sw: hint 34; sub sp, sp, 96;"
	    "stp x19, x20, [sp]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]; stp x30, x29, [sp, 48];"
	    "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80];"
	    "mov x2, sp; str x2, [x0]; mov sp, x1;"
	    "ldp x19, x20, [sp]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x30, x29, [sp, 48];"
	    "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; add sp, sp, 96; ret; .size sw, . - sw");
	#else
	asm(".text; .globl sw; .type sw, @function; sw:"
	    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
	    "mov %rsp, (%rdi); mov %rsi, %rsp;"
	    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret; .size sw, . - sw");
	#endif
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
	#ifdef __aarch64__
			asm volatile("mov sp, %0; blr %1" :: "r"(stack + SIZE), "r"(first) : "x30");
	#else
			asm volatile("mov %0, %%rsp; call *%1" :: "r"(stack + SIZE), "r"(first));
	#endif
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
	#ifdef LOADED
	#include <dlfcn.h>
	static void (*sw)(void **from, void *to);
	__attribute__((constructor)) static void load(void)
	{
		sw = dlsym(dlopen("./libswitch.so", RTLD_NOW), "sw");
	}
	#elif defined OWN
	#include "switch.c"
	#endif
	#ifndef LOADED
	void sw(void **from, void *to);
	#endif
	static void *outer, *inner;
	#define SWITCH(from, to) sw(&from, to)
	static void start(char *stack) { ((void **)(inner = stack + SIZE - 128))[6] = body; }
	#endif
	FUNCTION long co_leave(long n) { SWITCH(inner, outer); return n + 100; }
	FUNCTION long co_enter(long n) { SWITCH(outer, inner); return n + 200; }
	#ifdef LOADED
	FUNCTION long via_leave(long (*fn)(long), long n) { return fn(n); }
	FUNCTION long via_enter(long (*fn)(long), long n) { return fn(n); }
	#define co_leave(n) via_leave(co_leave, n)
	#define co_enter(n) via_enter(co_enter, n)
	#endif
	static void body(void) { for (long n = 0;; n++) printf("inner %ld\n", co_leave(n)); }
	int main(void)
	{
		start(malloc(SIZE));
		for (long n = 0; n < 5; n++)
			printf("outer %ld\n", co_enter(n));
	}
	EOF
}

# faults.c: the thread that serves a userfaultfd passes place() an address that it has yet to fill.
# A second call has one in a file's page that nothing has touched.
write_fault_server() {
	cat >faults.c <<-\EOF
	#include <fcntl.h>
	#include <linux/userfaultfd.h>
	#include <stdio.h>
	#include <sys/ioctl.h>
	#include <sys/mman.h>
	#include <sys/syscall.h>
	#include <unistd.h>
	static char filled[65536] __attribute__((aligned(65536))) = "served";
	__attribute__((noipa)) int place(int fd, const char *page)
	{
		struct uffdio_copy copy = { (long)page, (long)filled, getpagesize() };

		return fd >= 0 && ioctl(fd, UFFDIO_COPY, &copy);
	}
	int main(void)
	{
		char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		struct uffdio_register range = { { (long)page, getpagesize() }, UFFDIO_REGISTER_MODE_MISSING };
		int fd = syscall(SYS_userfaultfd, 0), file = syscall(SYS_memfd_create, "text", 0);

		if (ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) ||
		    ioctl(fd, UFFDIO_REGISTER, &range) || write(file, "untouched", 9) != 9)
			return 1;
		/* A deadlock then ends the test. */
		alarm(60);
		return place(fd, page) || place(-1, mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, file, 0)) ||
		       place(-1, page);
	}
	EOF
}

# expect_faults_served SECTION: with `text=page:string first=page[0]` there, ./faults ends well.
expect_faults_served() {
	perf-bpf trace --probe "$1 text=page:string first=page[0]:u8" -o lines -- ./faults &&
		grep -o 'text=.*' lines | diff -u - <(
			cat <<-\EOF
			text=(fault) first=(fault)
			text="untouched" first=117
			text="served" first=115
			EOF
		) >&2
}

# fill.c: 100 calls of memset, each with the number of the call and a size of 777.
write_filler() {
	cat >fill.c <<-\EOF
	#include <string.h>
	char bytes[999];
	int main(void)
	{
		for (int i = 0; i < 100; i++)
			if (memset(bytes, i, 777) != bytes || bytes[776] != i || bytes[777])
				return 1;
	}
	EOF
}
