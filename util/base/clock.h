/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_CLOCK_H
#define PERF_BPF_BASE_CLOCK_H

#include <time.h>

#include "base/compiler.h"

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

/* The time as samples and BPF programs have it, which a time namespace does not shift. */
u64 clock__now_ns(clockid_t clock);
/* The time DELAY_MS from now on our own CLOCK_MONOTONIC, for a call that takes a deadline. */
struct timespec clock__deadline(u64 delay_ms);

static inline u64 clock__now_ms(void)
{
	return clock__now_ns(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

#endif
