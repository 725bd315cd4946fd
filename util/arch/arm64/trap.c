// SPDX-License-Identifier: GPL-2.0-only
#include "arch/trap.h"

#include "arch/arm64/code/a64.h"

static void on_trap(int sig __maybe_unused, siginfo_t *info __maybe_unused, void *context)
{
	((ucontext_t *)context)->uc_mcontext.pc += A64_SIZE;
}

static void breakpoint(void)
{
	__asm__ volatile("brk #0" ::: "memory");
}

u64 arch__time_breakpoint(void)
{
	return trap__time(breakpoint, on_trap);
}

/* A thread cannot step itself. A step costs the processor what a breakpoint does, and no more. */
u64 arch__time_single_step(void)
{
	return 0;
}
