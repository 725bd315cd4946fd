/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_CLOCK_H
#define PERF_BPF_BASE_CLOCK_H

#include <time.h>

#include "base/compiler.h"

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

static inline u64 clock__now_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

static inline u64 clock__now_ms(void)
{
	return clock__now_ns(CLOCK_MONOTONIC) / NSEC_PER_MSEC;
}

#endif
