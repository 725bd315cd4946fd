/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_CLOCK_CONVERTER_H
#define PERF_BPF_EVENT_CLOCK_CONVERTER_H

/*
 * The kernel refuses the clocks realtime, boottime and tai for an event that can occur in an NMI,
 * which includes every probe. All three run at the rate of the monotonic clock, also while NTP
 * slews them, and differ from it by an offset that changes only when the time is set or the machine
 * sleeps. So events are opened with the monotonic clock, which BPF and the machine have too, and
 * the offset is added where a time is put out.
 */

#include <time.h>

#include "base/array.h"

struct clock_offset {
	u64 from_ns; /* on the monotonic clock */
	u64 offset_ns;
};

/* A zeroed one changes no time. */
struct clock_converter {
	clockid_t clock;
	u64 checked_ns; /* when the last offset was still right */
	ARRAY(struct clock_offset) offsets;
};

/* The clock that the kernel is asked for, when an event is to have CLOCK. */
static inline clockid_t event_clock(clockid_t clock)
{
	return clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI ?
		       CLOCK_MONOTONIC :
		       clock;
}

void clock_converter__init(struct clock_converter *converter, clockid_t clock);
/* TIME_NS is on the event_clock(), and in the past. */
u64 clock_converter__convert(struct clock_converter *converter, u64 time_ns);
void clock_converter__release(struct clock_converter *converter);

#endif
