// SPDX-License-Identifier: GPL-2.0-only
#include "arch/trap.h"

#include "base/clock.h"

#define NR_ROUNDS 5
#define TRAPS_PER_ROUND 4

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

u64 trap__time(void (*trap)(void), void (*on_trap)(int sig, siginfo_t *info, void *context))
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
