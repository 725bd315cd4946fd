// SPDX-License-Identifier: GPL-2.0-only
#include "loader/output/outstanding.h"

#include "base/clock.h"
#include "base/log.h"
#include "loader/model/loader.h"

static bool reports_open(const struct hook *hook)
{
	return hook->query && hook->query->open;
}

static struct error *read_open(const struct bpf_loader *loader, const struct hook *hook,
			       struct open_spans *spans)
{
	const struct span_store *store = hook__open_store(hook);
	/* Once the probes see no more, a span may end unseen, and so it stops ageing. */
	u64 seen_ns = hook->tally.muted_ns ?: loader->paused_ns ?: clock__now_ns(CLOCK_MONOTONIC);
	u64 nr_open;

	spans->event = hook__principal(hook)->out.stored;
	TRY(open_query__read(hook->query->open, store, seen_ns, spans, &nr_open));
	if (store->kind == SPAN_CALL && nr_open >= store->max_open)
		pr_warning("%s: %u or more calls are under way, so older ones may be missing",
			   hook->name, store->max_open);
	return NULL;
}

struct error *bpf_loader__read_open(const struct bpf_loader *loader, open_spans_fn *fn, void *arg)
{
	array__for_each(hook, &loader->hooks) {
		__cleanup(open_spans__release) struct open_spans spans = { 0 };

		if (!reports_open(*hook))
			continue;
		TRY(read_open(loader, *hook, &spans));
		fn(&spans, arg);
	}
	return NULL;
}

static u64 word_of(const struct aggregate_key *value)
{
	u64 word = 0;

	if (value->data)
		memcpy(&word, value->data, value->size);
	return word;
}

/* The keys and the value follow the values that all spans have. */
static void add_row(const struct row_reader *reader, struct open_span *span)
{
	const struct aggregate_map *table = reader->table;
	const struct aggregate_key *keys = span->values + OPEN_FIRST_FIELD;
	const struct aggregate_key *value = keys + table->keys.nr;
	u64 word = word_of(value);
	struct aggregate_row *row = row_reader__add_hit(reader, keys, value->data ? &word : NULL);

	row->stack_id = span->stack_id;
	row->pid = (pid_t)word_of(&span->values[OPEN_PID]);
	row->time_ns = span->start_ns;
}

struct error *bpf_loader__count_open(const struct bpf_loader *loader, struct aggregates *aggregates)
{
	array__for_each(hook, &loader->hooks) {
		__cleanup(open_spans__release) struct open_spans spans = { 0 };
		__cleanup(row_reader__release) struct row_reader reader = { 0 };

		if (!reports_open(*hook))
			continue;
		TRY(read_open(loader, *hook, &spans));
		reader.table = hook__table(*hook);
		reader.probe = hook__values(*hook);
		reader.aggregate = array__push(aggregates);
		reader.aggregate->event = spans.event;
		row_reader__begin(&reader);
		array__for_each(span, &spans.list)
			add_row(&reader, span);
	}
	return NULL;
}
