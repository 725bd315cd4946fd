// SPDX-License-Identifier: GPL-2.0-only
#include "arch/trap.h"

#define TRAP_FLAG 0x100

static void on_trap(int sig __maybe_unused, siginfo_t *info __maybe_unused, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static void breakpoint(void)
{
	__asm__ volatile("int3" ::: "memory");
}

/* The flags are pushed below the red zone. */
static void single_step(void)
{
	__asm__ volatile("sub $128, %%rsp; pushfq; orq %0, (%%rsp); popfq; nop; add $128, %%rsp"
			 :
			 : "i"(TRAP_FLAG)
			 : "memory", "cc");
}

u64 arch__time_breakpoint(void)
{
	return trap__time(breakpoint, on_trap);
}

u64 arch__time_single_step(void)
{
	return trap__time(single_step, on_trap);
}
