// SPDX-License-Identifier: GPL-2.0-only
#include "trace/times.h"

#include "base/clock.h"
#include "print/text.h"

#define SECONDS_WIDTH 4

void times__init(struct times *times, clockid_t clock)
{
	clock_converter__init(&times->to_clock,
			      times->json || !times->of_day ? clock : CLOCK_MONOTONIC);
	if (times->of_day)
		clock_converter__init(&times->to_day, CLOCK_REALTIME);
	times->second = -1;
}

static void set_second(struct times *times, time_t second)
{
	struct tm local = { 0 };

	times->second = second;
	localtime_r(&second, &local);
	strftime(times->date, sizeof(times->date), "%FT", &local);
	strftime(times->hms, sizeof(times->hms), "%T", &local);
	/* RFC 3339 has a colon in the zone. */
	strftime(times->zone, sizeof(times->zone), "%z", &local);
	memmove(times->zone + 4, times->zone + 3, sizeof("00"));
	times->zone[3] = ':';
}

static void print_time_of_day(struct times *times, u64 time_ns, struct strbuf *out)
{
	u64 real_ns = clock_converter__convert(&times->to_day, time_ns);

	if (times->second != (time_t)(real_ns / NSEC_PER_SEC))
		set_second(times, (time_t)(real_ns / NSEC_PER_SEC));
	if (times->json)
		strbuf__addstr(out, times->date);
	strbuf__addstr(out, times->hms);
	strbuf__addch(out, '.');
	if (times->json) {
		print__padded(out, real_ns % NSEC_PER_SEC, 9, '0');
		strbuf__addstr(out, times->zone);
	} else {
		print__padded(out, real_ns % NSEC_PER_SEC / NSEC_PER_USEC, 6, '0');
	}
}

static void print_seconds(u64 time_ns, struct strbuf *out)
{
	print__padded(out, time_ns / NSEC_PER_SEC, SECONDS_WIDTH, ' ');
	strbuf__addch(out, '.');
	print__padded(out, time_ns % NSEC_PER_SEC / NSEC_PER_USEC, 6, '0');
}

void times__print(struct times *times, u64 time_ns, struct strbuf *out)
{
	u64 clock_ns = clock_converter__convert(&times->to_clock, time_ns);

	if (times->json) {
		strbuf__addstr(out, "\"time_ns\":");
		print__u64(out, clock_ns);
		if (!times->of_day)
			return;
		strbuf__addstr(out, ",\"time\":\"");
		print_time_of_day(times, time_ns, out);
		strbuf__addch(out, '"');
	} else if (times->of_day) {
		print_time_of_day(times, time_ns, out);
	} else {
		print_seconds(clock_ns - min(clock_ns, times->start_ns), out);
	}
}

void times__release(struct times *times)
{
	clock_converter__release(&times->to_clock);
	clock_converter__release(&times->to_day);
}
