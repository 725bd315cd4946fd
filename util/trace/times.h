/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_TIMES_H
#define PERF_BPF_TRACE_TIMES_H

/* The time of a line or a table: since the start, on the clock of -k, or of the day. */

#include "base/strbuf.h"
#include "event/clock-converter.h"

struct times {
	bool json, of_day;
	u64 start_ns; /* taken off the times in text */
	struct clock_converter to_clock, to_day;

	/* The second that was printed last. */
	time_t second;
	char date[sizeof("2000-01-31T")], hms[sizeof("23:59:59")], zone[sizeof("+01:00")];
};

/* Set the first three members before. With `of_day`, CLOCK is not monotonic_raw. */
void times__init(struct times *times, clockid_t clock);
/* TIME_NS is on the event_clock(). In JSON these are the first members of an object. */
void times__print(struct times *times, u64 time_ns, struct strbuf *out);
void times__release(struct times *times);

#endif
