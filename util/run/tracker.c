// SPDX-License-Identifier: GPL-2.0-only
#include "run/tracker.h"

#define RING_SIZE (512U << 10)

static void take_record(const struct perf_event_header *record, struct evsel *evsel,
			const struct ring *ring __maybe_unused, void *arg)
{
	struct tracker *tracker = arg;

	tracker->nr_throttled += record->type == PERF_RECORD_THROTTLE;
	machine__note(tracker->machine, record, evsel);
	if (tracker->escapes && evsel->is_tracking && evsel->reach == EVSEL_TARGET)
		escapes__note(tracker->escapes, record, evsel);
}

static void drain(void *arg)
{
	struct tracker *tracker = arg;

	evlist__drain(&tracker->evlist, RING_SAMPLES, take_record, tracker);
	if (tracker->escapes)
		escapes__end_pass(tracker->escapes);
}

void tracker__init(struct tracker *tracker, struct machine *machine, const struct target *target)
{
	struct evlist *evlist = &tracker->evlist;
	struct evsel alone = { .attr = { .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					 .use_clockid = 1,
					 .clockid = CLOCK_MONOTONIC } };

	tracker->tracking = evlist__add_tracking(
		evlist, evlist->evsels.nr ? evlist->evsels.v[0] : &alone, target);
	tracker->tracking->part_of = NULL;
	evlist->max_ring_size = RING_SIZE;
	evlist->enable_on_exec = true;
	tracker->machine = machine;
	machine->feed = drain;
	machine->feed_arg = tracker;
}

void tracker__release(struct tracker *tracker)
{
	evlist__release(&tracker->evlist);
}
