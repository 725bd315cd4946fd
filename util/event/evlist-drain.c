// SPDX-License-Identifier: GPL-2.0-only
/* Reading the rings of a list of events that is open. */
#include "event/evlist.h"
#include "event/sample.h"

struct drain {
	struct evlist *evlist;
	const struct evlist_id *last;
	evlist_record_fn *fn;
	void *arg;
	struct strbuf trimmed;
};

/*
 * A thread that has both inherited an event and been given its own produces each sample twice. So
 * for each run of samples from one thread in one ring, this keeps only those of the descriptor that
 * the first came from.
 */
static bool is_repeat(const struct drain *drain, const struct perf_event_header *record,
		      const struct ring *ring)
{
	const struct evlist *evlist = drain->evlist;
	struct evlist_origin *origin =
		&evlist->origins[drain->last->evsel_index * evlist->rings.nr +
				 (ring - evlist->rings.v)];
	struct sample sample;

	if (!sample__parse(&sample, record, &drain->last->evsel->attr))
		return false;
	if (origin->id && origin->tid == sample.tid)
		return origin->id != sample.id;
	*origin = (struct evlist_origin){ sample.tid, sample.id };
	return false;
}

static void route_record(const struct perf_event_header *record, const struct ring *ring, void *arg)
{
	struct evlist_id key = { .id = record__id(record) };
	struct drain *drain = arg;
	const struct evlist *evlist = drain->evlist;

	if (!drain->last || drain->last->id != key.id)
		drain->last = bsearch(&key, evlist->ids.v, evlist->ids.nr, sizeof(key),
				      evlist_id__compare);
	if (!drain->last)
		return;
	if (record->type == PERF_RECORD_SAMPLE && evsel__has_extra_chain(drain->last->evsel)) {
		strbuf__truncate(&drain->trimmed, 0);
		if (!evsel__drop_extra_chain(drain->last->evsel, record, &drain->trimmed))
			return;
		record = (const void *)drain->trimmed.data;
	}
	if (evlist->origins && record->type == PERF_RECORD_SAMPLE &&
	    drain->last->evsel->reach == EVSEL_TARGET && is_repeat(drain, record, ring))
		return;
	drain->fn(record, drain->last->evsel, ring, drain->arg);
}

void evlist__drain(struct evlist *evlist, enum ring_role role, evlist_record_fn *fn, void *arg)
{
	struct drain drain = { .evlist = evlist, .fn = fn, .arg = arg };

	/* That may move the rings, and the tracking event's are drained while others are. */
	if (role != RING_TRACKING)
		hotplug__check(&evlist->hotplug);
	array__for_each(ring, &evlist->rings) {
		if (ring->role == role)
			ring__drain(ring, route_record, &drain);
	}
	strbuf__release(&drain.trimmed);
}

void evlist__watch(const struct evlist *evlist, struct pollfd_list *fds)
{
	array__for_each(ring, &evlist->rings) {
		if (ring->role != RING_OVERWRITE)
			array__add(fds, (struct pollfd){ ring->fd, POLLIN, 0 });
	}
}
