// SPDX-License-Identifier: GPL-2.0-only
/*
 * A record that the next pass brings was written after this pass read its ring, and so is newer
 * than everything that the previous pass saw. Records up to that time can therefore be handed on.
 */
#include "run/order.h"

void order__add(struct order *order, const struct perf_event_header *record,
		const struct evsel *evsel, u64 time_ns)
{
	array__add(&order->entries, (struct order_entry){ time_ns, order->records.len, evsel });
	strbuf__add(&order->records, record, record->size);
	order->is_unsorted |= time_ns < order->newest_ns;
	order->newest_ns = max(order->newest_ns, time_ns);
}

static int compare_entries(const void *a, const void *b)
{
	const struct order_entry *left = a, *right = b;

	return compare(left->time_ns, right->time_ns) ?: compare(left->offset, right->offset);
}

void order__flush(struct order *order, bool all, order_fn *fn, void *arg)
{
	struct strbuf kept = order->spare;
	size_t nr_kept = 0;

	if (order->is_unsorted)
		array__sort(&order->entries, compare_entries);
	strbuf__truncate(&kept, 0);
	array__for_each(entry, &order->entries) {
		const struct perf_event_header *record =
			(const void *)(order->records.data + entry->offset);

		if (all || entry->time_ns <= order->safe_ns) {
			fn(record, entry->evsel, arg);
			continue;
		}
		entry->offset = kept.len;
		strbuf__add(&kept, record, record->size);
		order->entries.v[nr_kept++] = *entry;
	}
	order->entries.nr = nr_kept;
	order->spare = order->records;
	order->records = kept;
	order->safe_ns = order->newest_ns;
	order->is_unsorted = false;
}

void order__release(struct order *order)
{
	strbuf__release(&order->records);
	strbuf__release(&order->spare);
	array__release(&order->entries);
}
