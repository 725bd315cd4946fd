// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "arch/trap.h"
#include "base/clock.h"

#define TRAP_FLAG 0x100
#define NR_ROUNDS 5
#define TRAPS_PER_ROUND 4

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

static u64 best_time(void (*trap)(void))
{
	u64 best = UINT64_MAX;

	for (int round = 0; round < NR_ROUNDS; round++) {
		u64 start = clock__now_ns(CLOCK_MONOTONIC);

		for (int i = 0; i < TRAPS_PER_ROUND; i++)
			trap();
		best = min(best, clock__now_ns(CLOCK_MONOTONIC) - start);
	}
	return best / TRAPS_PER_ROUND;
}

static u64 time_caught(void (*trap)(void))
{
	struct sigaction catch = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO }, action;
	sigset_t only_trap, mask;
	u64 time_ns = 0;

	sigemptyset(&only_trap);
	sigaddset(&only_trap, SIGTRAP);
	if (sigaction(SIGTRAP, &catch, &action) < 0)
		return 0;
	if (pthread_sigmask(SIG_UNBLOCK, &only_trap, &mask) == 0) {
		time_ns = best_time(trap);
		pthread_sigmask(SIG_SETMASK, &mask, NULL);
	}
	sigaction(SIGTRAP, &action, NULL);
	return time_ns;
}

u64 arch__time_breakpoint(void)
{
	return time_caught(breakpoint);
}

u64 arch__time_single_step(void)
{
	return time_caught(single_step);
}
