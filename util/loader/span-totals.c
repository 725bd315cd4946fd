// SPDX-License-Identifier: GPL-2.0-only
#include "loader/span-totals.h"

#include <inttypes.h>

#include "base/log.h"

static void add_traps(struct traps *sum, const struct traps *traps)
{
	if (!traps->count)
		return;
	sum->all_stepped = traps->all_stepped && (sum->all_stepped || !sum->count);
	sum->some_stepped |= traps->some_stepped;
	sum->is_user |= traps->is_user;
	sum->reads_user |= traps->reads_user;
	sum->count += traps->count;
}

void hit_totals__add_side(struct hit_totals *totals, const struct hit_totals *side,
			  const struct counters *counters, bool is_end)
{
	struct span_totals *spans = &totals->spans;
	struct traps *traps = is_end ? &totals->traps : &totals->entry_traps;

	totals->sites += side->sites;
	totals->failed_reads += side->failed_reads;
	totals->missed += side->missed;
	totals->is_retprobe |= side->is_retprobe;
	add_traps(traps, &side->traps);
	add_traps(traps, &side->entry_traps);
	if (!is_end) {
		spans->starts += side->hits - side->filtered;
		spans->filtered_starts += side->filtered;
		spans->reused_keys += counters->reused_keys;
		spans->unstored += counters->unstored;
		spans->unread_starts += counters->unread_keys;
		return;
	}
	totals->hits += side->hits;
	totals->kept += side->kept;
	totals->filtered += side->filtered;
	totals->skipped += side->skipped;
	totals->lost += side->lost;
	totals->in_table = side->in_table;
	spans->startless += counters->startless;
	spans->unread_ends += counters->unread_keys;
}

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static void warn_of_losses(const struct span_totals *spans, const struct span *span)
{
	if (spans->reused_keys)
		pr_warning(
			"%s: %" PRIu64
			" span%s started again before %s ended, and only the last start counts; %s",
			span->name, spans->reused_keys, plural(spans->reused_keys),
			spans->reused_keys == 1 ? "it" : "they",
			span->key.domain == SPAN_IN_THREAD ?
				"spans that overlap in a thread need a --key, and each way to end needs a --to" :
				"the key may not be unique, or a way to end may lack a --to");
	if (spans->unstored)
		pr_warning(
			"%s: %" PRIu64
			" start%s found no room, as %u spans were open; a --filter after --from lets fewer start",
			span->name, spans->unstored, plural(spans->unstored), span->store.max_open);
	if (spans->unread_starts || spans->unread_ends)
		pr_warning("%s: the key could not be read, or was too long, at %" PRIu64
			   " start%s and %" PRIu64 " end%s",
			   span->name, spans->unread_starts, plural(spans->unread_starts),
			   spans->unread_ends, plural(spans->unread_ends));
}

static bool has_untyped_part(const struct span_key *key)
{
	for (size_t i = 0; i < key->nr_parts; i++) {
		if (key->parts[i].is_untyped)
			return true;
	}
	return false;
}

void hit_totals__close_spans(struct hit_totals *totals, const struct span *span)
{
	struct span_totals *spans = &totals->spans;
	u64 settled = totals->hits + spans->reused_keys + spans->unstored + spans->unread_starts;

	if (settled > spans->starts)
		pr_warning("%s: the counts do not add up: there were %" PRIu64
			   " starts, but %" PRIu64 " ended or were dropped",
			   span->name, spans->starts, settled);
	spans->unended = spans->starts - min(spans->starts, settled);
	totals->has_spans = true;
	totals->unmatched = spans->unended + spans->startless;
	warn_of_losses(spans, span);
	if (spans->unended && spans->startless && has_untyped_part(&span->key))
		pr_notice(
			"%s: the key has no type, so all its 64 bits are compared; write ':s32' after an int",
			span->name);
}
