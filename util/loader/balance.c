// SPDX-License-Identifier: GPL-2.0-only
#include "loader/balance.h"

#include <bpf/bpf.h>

#include "base/log.h"
#include "kernel/multi-link.h"
#include "kernel/tracefs.h"
#include "loader/model/loader.h"
#include "loader/reach.h"
#include "loader/shared/span-store.h"
#include "loader/span-totals.h"
#include "loader/uretprobe.h"

static bool is_kprobe(const struct hook *hook)
{
	return hook->kind == HOOK_PROBE && !hook__is_uprobe(hook);
}

/* Whether its hits are counted before the kernel decides to run the program. */
static bool has_stats(const struct hook *hook)
{
	return is_kprobe(hook) ||
	       (hook->kind == HOOK_TRACEPOINT && hook->tracepoint.counter_fd >= 0);
}

static struct kprobe_stats read_stats(const struct bpf_loader *loader, const struct hook *hook)
{
	struct kprobe_stats sum = { 0 };
	STRBUF(profile);

	if (!is_kprobe(hook))
		return (struct kprobe_stats){
			.hits = state__sum(&loader->state, hook->counters).fired
		};
	error__warn(tracefs__read(&profile, "kprobe_profile"));
	array__for_each(bundle, hook__bundles(hook)) {
		struct kprobe_stats part;

		if (!bundle->event)
			continue;
		part = probe_group__kprobe_stats(strbuf__str(&profile), bundle->event);
		sum.hits += part.hits;
		sum.missed += part.missed;
	}
	return sum;
}

void bpf_loader__start_counting(struct bpf_loader *loader)
{
	array__for_each(hook, &loader->hooks) {
		if ((*hook)->kind == HOOK_PROBE)
			file_watch__start(&(*hook)->probe.file_watch, (*hook)->probe.event,
					  loader->target->kind == TARGET_CPUS);
		if (!has_stats(*hook))
			continue;
		(*hook)->tally.runs_before = state__sum(&loader->state, (*hook)->counters).runs;
		(*hook)->tally.stats_before = read_stats(loader, *hook);
	}
}

static u64 recursion_misses(int prog_fd)
{
	struct bpf_prog_info info = { 0 };
	u32 size = sizeof(info);

	if (prog_fd < 0 || bpf_obj_get_info_by_fd(prog_fd, &info, &size) < 0)
		return 0;
	return info.recursion_misses;
}

/*
 * Linux 6.1 does not count the hits that come while the CPU is in another program, but they show as
 * more hits than runs. The runs are read first at the start and last at the end, so that the
 * difference is never too large.
 */
static u64 count_missed(const struct bpf_loader *loader, const struct hook *hook)
{
	u64 skipped = recursion_misses(hook->prog_fd), hits, runs;
	struct kprobe_stats stats;
	bool is_known = true;

	array__for_each(bundle, hook__bundles(hook)) {
		skipped += recursion_misses(bundle->prog_fd);
		if (bundle->link_fd >= 0)
			is_known &= multi_link__add_missed(bundle->link_fd, &skipped);
	}
	if (!is_known)
		pr_warning(
			"%s: this kernel does not tell how many hits a link missed; with multi=no it does",
			hook->name);
	if (!has_stats(hook))
		return skipped;
	stats = read_stats(loader, hook);
	if (stats.hits < hook->tally.stats_before.hits ||
	    stats.missed < hook->tally.stats_before.missed)
		return skipped;
	hits = stats.hits - hook->tally.stats_before.hits;
	runs = state__sum(&loader->state, hook->counters).runs - hook->tally.runs_before;
	/*
	 * The kernel counts a hit just before it runs the program, so each CPU can have one hit
	 * whose run is still to come.
	 */
	if (hits > runs + loader->state.nr_cpus)
		skipped = max(skipped, hits - runs);
	return skipped + stats.missed - hook->tally.stats_before.missed;
}

void bpf_loader__stop_counting(const struct bpf_loader *loader, struct hook *hook)
{
	hook->tally.missed = count_missed(loader, hook);
	hook->tally.is_detached = true;
}

void bpf_loader__report_links(const struct bpf_loader *loader)
{
	array__for_each(hook, &loader->hooks) {
		bool is_link = (*hook)->kind == HOOK_LINK;
		u64 missed = is_link ? recursion_misses((*hook)->prog_fd) : 0;

		if (missed)
			program__warn((*hook)->program,
				      "the kernel skipped it %llu times, as it was already running",
				      (unsigned long long)missed);
	}
}

static struct traps describe_traps(const struct hook *hook, u64 count)
{
	struct traps traps = { .count = count, .is_user = hook__is_uprobe(hook) };

	if (!traps.is_user)
		return traps;
	traps.all_stepped = true;
	array__for_each(site, &hook->probe.event->sites) {
		traps.some_stepped |= site->is_stepped;
		traps.all_stepped &= site->is_stepped;
	}
	array__for_each(bundle, hook__bundles(hook))
		traps.reads_user |= bundle->prefault_fd >= 0;
	return traps;
}

static void balance_calls(const struct bpf_loader *loader, const struct hook *hook,
			  struct hit_totals *totals)
{
	struct counters returns = state__sum(&loader->state, hook->counters);
	u64 entries = state__sum(&loader->state, hook->probe.entry->counters).hits;
	u64 unreturned =
		entries - min(entries, returns.hits - returns.entryless - returns.unmatched);

	totals->has_calls = true;
	if (totals->is_retprobe)
		totals->traps.count = max(totals->traps.count, entries);
	else
		totals->entry_traps = describe_traps(hook__entry(hook), entries);
	totals->unmatched = returns.unmatched + unreturned;
	if (returns.unmatched)
		pr_warning(
			"%s: %llu %s, so arguments and durations could not be read there; that is usual for a call that began before the run or before a fork%s",
			hook->name, (unsigned long long)returns.unmatched,
			returns.unmatched == 1 ? "return came without its entry" :
						 "returns came without their entries",
			hook__has_paired_sites(hook) ||
					!probe_event__has_retprobes(hook__probe(hook)) ?
				"; if coroutines share one stack, as greenlet's do, other returns may have got them" :
				"");
	/* Any task may return to end a span, and its entry was not counted. */
	if (hook->program->span)
		return;
	/* A paired site counts only the returns whose entries are still in the map. */
	if (unreturned > CALL_MAX_UNDER_WAY / 100 && entries > CALL_MAX_UNDER_WAY &&
	    hook__has_paired_sites(hook))
		pr_warning(
			"%s: %llu calls were not seen to return; if over %d were under way at once, the count lacks their returns",
			hook->name, (unsigned long long)unreturned, CALL_MAX_UNDER_WAY);
	else if (unreturned)
		pr_notice("%s: %llu %s not seen to return", hook->name,
			  (unsigned long long)unreturned,
			  unreturned == 1 ? "call was" : "calls were");
}

static void warn_of_gaps(const struct hook *hook, const struct counters *counters)
{
	if (hook->kind == HOOK_PROBE && !hook->tally.is_detached)
		file_watch__report(&hook->probe.file_watch, hook->probe.event, hook->name);
	if (counters->no_room)
		pr_warning("%s: %llu hits are not counted, as the table is full at %u rows",
			   hook->name, (unsigned long long)counters->no_room,
			   hook__table(hook)->store->nr_rows);
	if (counters->unread_strings)
		pr_warning(
			"%s: %llu tests of the filter were false because their string could not be read, or was too long",
			hook->name, (unsigned long long)counters->unread_strings);
	if (hook->out.branches.nr_without)
		pr_warning("%s: %llu samples have no branch records", hook->name,
			   (unsigned long long)hook->out.branches.nr_without);
}

/* Returns how many hits in a table have a key or a value that could not be read. */
static u64 count_outcomes(const struct hook *hook, const struct counters *counters,
			  struct hit_totals *totals)
{
	u64 nr_unread = 0;

	totals->hits = counters->hits;
	if (hook__ends_span(hook))
		totals->hits -= counters->startless + counters->unchosen + counters->unread_keys;
	totals->filtered = counters->filtered;
	totals->skipped = counters->offered - min(counters->offered, counters->passed);
	if (hook_plan__counts(&hook->plan)) {
		const struct aggregate_map *table = hook__table(hook);
		struct table_tally tally = table_store__tally(table->store, table->id);

		totals->kept = tally.nr_hits;
		nr_unread = tally.nr_unread;
		totals->lost = counters->no_room;
		totals->in_table = true;
	} else if (hook->tally.shares_verdict) {
		totals->lost = totals->unwritten;
		array__for_each(source, &hook->out.sources)
			totals->lost += evsel__read_lost(*source);
		totals->filtered =
			max(totals->filtered,
			    totals->hits - min(totals->hits,
					       totals->kept + totals->skipped + totals->lost));
	} else {
		totals->lost = counters->passed - min(counters->passed, totals->kept);
	}
	return nr_unread;
}

static void check_totals(const char *name, const struct hit_totals *totals)
{
	u64 sum = totals->kept + totals->filtered + totals->skipped + totals->lost;

	if (sum != totals->hits)
		pr_warning(
			"%s: the counts do not add up: there were %llu hits, but %llu were kept, filtered or lost; %s",
			name, (unsigned long long)totals->hits, (unsigned long long)sum,
			sum < totals->hits ?
				"the program may not have finished with the rest when the run ended" :
				"the kernel may have recorded some hits without running the program");
}

static void balance(const struct bpf_loader *loader, const struct hook *hook,
		    struct hit_totals *totals)
{
	struct counters counters = state__sum(&loader->state, hook->counters);
	u64 nr_unread = count_outcomes(hook, &counters, totals);

	totals->sites = hook->tally.nr_sites;
	/* The text of a key is read after the prologue has counted its own failures. */
	totals->failed_reads = max(counters.failed_reads, nr_unread);
	totals->missed = hook->tally.is_detached ? hook->tally.missed : count_missed(loader, hook);
	totals->traps = describe_traps(hook, counters.hits);
	totals->is_retprobe = hook__probe(hook) && probe_event__has_retprobes(hook__probe(hook));
	if (hook__entry(hook))
		balance_calls(loader, hook, totals);
	warn_of_gaps(hook, &counters);
	hook__warn_of_escapes(loader, hook);
	if (hook_plan__hides_hits(&hook->plan) && (totals->filtered || totals->skipped) &&
	    !loader->opts.kernel_samples_only)
		pr_notice(
			"%s: the hits that its program dropped were hidden from other tools too, as %s",
			hook->name, hook->plan.reason);
}

/* The samples of all its ends are in one event, so only their sum can be checked. */
static void balance_span(const struct bpf_loader *loader, const struct span *span,
			 struct hit_totals *totals)
{
	u64 nr_samples = totals->kept;

	totals->kept = 0;
	array__for_each(hook, &span->hooks) {
		struct counters counters = state__sum(&loader->state, (*hook)->counters);
		struct hit_totals side = { 0 };

		balance(loader, *hook, &side);
		hit_totals__add_side(totals, &side, &counters, hook__ends_span(*hook));
	}
	/* So far, every hit that an end has passed counts as lost. */
	if (!totals->in_table) {
		totals->kept = nr_samples;
		totals->lost -= min(totals->lost, nr_samples);
	}
	hit_totals__close_spans(totals, span);
}

bool bpf_loader__balance(struct bpf_loader *loader, const struct evsel *evsel, u64 kept,
			 struct hit_totals *totals)
{
	array__for_each(item, &loader->hooks) {
		const struct hook *hook = *item;

		if (hook->out.stored != evsel)
			continue;
		*totals = (struct hit_totals){ .kept = kept, .unwritten = totals->unwritten };
		if (hook->program->span)
			balance_span(loader, hook->program->span, totals);
		else
			balance(loader, hook, totals);
		/* When another perf records, only it knows what was kept. */
		if (!loader->opts.kernel_samples_only)
			check_totals(evsel->name, totals);
		if (totals->missed)
			pr_warning(
				"%s: the kernel did not show the program %llu hits, of any task: they came inside another probe or program, or with too many calls under way",
				evsel->name, (unsigned long long)totals->missed);
		if (totals->failed_reads && !hook->plan.owns_record &&
		    !hook_plan__counts(&hook->plan))
			pr_warning(
				"%s: an argument could not be read at %llu hits; in their samples, its field holds no real value",
				hook->name, (unsigned long long)totals->failed_reads);
		return true;
	}
	return false;
}
