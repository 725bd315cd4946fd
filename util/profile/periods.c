// SPDX-License-Identifier: GPL-2.0-only
#include "profile/periods.h"

#include "base/clock.h"
#include "profile/export.h"

void periods__begin(struct periods *periods)
{
	periods->start_ns = clock__now_ns(CLOCK_MONOTONIC);
	periods->start_real_ns = clock__now_ns(CLOCK_REALTIME);
}

struct error *periods__work(struct periods *periods)
{
	TRY(stack_counter__work(periods->counter));
	if (periods->length_ns &&
	    clock__now_ns(CLOCK_MONOTONIC) - periods->start_ns >= periods->length_ns)
		return periods__end(periods);
	return NULL;
}

struct error *periods__end(struct periods *periods)
{
	__cleanup(report__deletep) struct report *report = report__new();
	u64 end_ns = periods->counter->stopped_ns ?: clock__now_ns(CLOCK_MONOTONIC);
	time_t start_s = (time_t)(periods->start_real_ns / NSEC_PER_SEC);
	char stamp[sizeof("20000101T000000Z")] = "";
	struct tm start;

	if (gmtime_r(&start_s, &start))
		strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", &start);
	report->event = xstrdup(periods->event);
	for (size_t i = 0; periods->fields && i < periods->fields->nr; i++)
		strlist__add(&report->fields, periods->fields->v[i]);
	report->sample_ns = periods->sample_ns;
	report->start_ns = periods->start_real_ns;
	report->duration_ns = end_ns - periods->start_ns;
	periods__begin(periods);
	TRY(stack_counter__take(periods->counter, report));
	return export__write(periods->paths, periods->length_ns ? stamp : NULL, report, NULL);
}
