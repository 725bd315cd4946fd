// SPDX-License-Identifier: GPL-2.0-only
/* Prints the rate of the time stamp counter, which an emulated guest shares with its host. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

struct reading {
	u64 ticks, ns;
};

/* The closest pair of several: the process may lose its CPU between any two reads. */
static struct reading read_both(void)
{
	struct reading best = { 0 };
	u64 least = UINT64_MAX;

	for (int i = 0; i < 20; i++) {
		u64 before = __builtin_ia32_rdtsc();
		u64 ns = clock__now_ns(CLOCK_MONOTONIC_RAW);
		u64 spread = __builtin_ia32_rdtsc() - before;

		if (spread < least) {
			least = spread;
			best = (struct reading){ before, ns };
		}
	}
	return best;
}

int main(void)
{
	struct reading start = read_both(), end;

	/* Not a wait: both clocks measure the same interval, whatever its length. */
	usleep(20000);
	end = read_both();
	printf("%" PRIu64 "\n",
	       (u64)((end.ticks - start.ticks) * NSEC_PER_MSEC / (end.ns - start.ns)));
	return 0;
}
