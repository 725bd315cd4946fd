// SPDX-License-Identifier: GPL-2.0-only
/*
 * The program whose stacks are saved in the directory of each architecture. The two belong
 *together, so make both again. On arm64, the judge is "calls".
 *
 *	gcc -O2 -static -nostdlib -s -Wl,-z,noseparate-code,-z,norelro -o program ../program.c
 *	save-stacks libdw 1 ./program >program.stacks
 */
#include <sys/syscall.h>

#define SIGUSR1 10
#define SA_RESTORER 0x04000000

void restorer(void);
void run(void);

static volatile long sink;

#ifdef __aarch64__
/* Like the vDSO's, the restorer has no CFI. */
__asm__(".globl _start\n_start: .cfi_startproc\n.cfi_undefined x30\nbl run\nbrk 0\n.cfi_endproc\n"
	"nop\nrestorer: mov x8, #139\nsvc 0\n");

static long call(long number, long a, long b, long c, long d)
{
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
	return x0;
}
#else
/* The restorer's CFI says where the kernel's signal frame has bp, bx, sp and the address. */
__asm__(".globl _start\n_start: .cfi_startproc\n.cfi_undefined rip\ncall run\nhlt\n.cfi_endproc\n"
	".cfi_startproc\n.cfi_signal_frame\n.cfi_def_cfa rsp, 0\n.cfi_offset rbp, 120\n"
	".cfi_offset rbx, 128\n.cfi_offset rsp, 160\n.cfi_offset rip, 168\nnop\n"
	"restorer: movq $15, %rax\nsyscall\n.cfi_endproc\n");

static long call(long number, long a, long b, long c, long d)
{
	register long fourth __asm__("r10") = d;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(fourth)
			 : "rcx", "r11", "memory");
	return number;
}
#endif

static __attribute__((noinline)) void leaf(volatile char *bytes)
{
	sink += *bytes = 1;
}

static __attribute__((noinline)) void handler(int signal __attribute__((unused)))
{
	volatile char byte;

	leaf(&byte);
}

/* Its frame has a size that only the frame pointer knows. */
static __attribute__((noinline)) void with_alloca(long size)
{
	leaf(__builtin_alloca(size));
	call(SYS_kill, call(SYS_getpid, 0, 0, 0, 0), SIGUSR1, 0, 0);
	sink++;
}

/* With both, x86's gcc finds the CFA by a DWARF expression. */
static __attribute__((noinline)) void realigned(long size)
{
	volatile char aligned[64] __attribute__((aligned(64)));

	leaf(aligned);
	leaf(__builtin_alloca(size));
	with_alloca(size);
	sink++;
}

static __attribute__((noinline)) void recurse(long depth) /* NOLINT(misc-no-recursion) */
{
	if (depth)
		recurse(depth - 1);
	else
		realigned(sink + 24);
	sink += depth;
}

void run(void)
{
	struct {
		void (*handler)(int signal);
		long flags;
		void (*restorer)(void);
		long mask;
	} action = { handler, SA_RESTORER, restorer, 0 };

	call(SYS_rt_sigaction, SIGUSR1, (long)&action, 0, sizeof(action.mask));
	recurse(sink + 3);
	call(SYS_exit, 0, 0, 0, 0);
}
