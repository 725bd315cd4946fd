// SPDX-License-Identifier: GPL-2.0-only
#include "profile/summary.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/log.h"
#include "base/strbuf.h"

#define MAX_CAUSES 1024
#define MAX_CAUSES_SHOWN 5
#define MIN_SAMPLES_MISSED 50
#define MIN_STEADY_PERIOD_NS 50000

static struct frame last_native_frame(const struct stack_record *record)
{
	const __u64 *words = stack_record__words(record) + record->nr_kernel;
	struct frame frame, last = { 0 };

	for (size_t i = 0; i < record->nr_user; i += frame__nr_words(frame)) {
		frame = frame__unpack(words + i, record->nr_user - i);
		if (frame__kind(frame) != FRAME_RUNTIME)
			last = frame;
	}
	return last;
}

static const char *cause_name(const struct mapped_files *files, const struct stack_record *record)
{
	const struct mapped_file *file;
	struct frame last;

	if (record->flags & STACK_TOO_DEEP)
		return "[more than 1024 frames]";
	if (record->flags & STACK_NO_ROOM)
		return "[a table that was still being built]";
	if (record->flags & STACK_UNSURE)
		return "[a leaf without a table, whose caller may be missing]";
	if (!(record->flags & STACK_CUT))
		return "[more than 127 kernel frames]";
	if (!record->nr_user)
		return "[an address where no code is mapped]";
	last = last_native_frame(record);
	if (frame__kind(last) != FRAME_FILE)
		return "[code outside files]";
	file = mapped_files__find(files, frame__file(last));
	return file ? file->path : "[a file that has changed]";
}

u32 profile_summary__cause(struct profile_summary *summary, const struct mapped_files *files,
			   const struct stack_record *record)
{
	const char *name;

	if (stack_record__is_whole(record))
		return 0;
	name = cause_name(files, record);
	for (size_t i = 0; i < summary->causes.nr; i++) {
		if (streq(summary->causes.v[i].name, name) || i == MAX_CAUSES)
			return i + 1;
	}
	if (summary->causes.nr == MAX_CAUSES)
		name = "[other files]";
	array__add(&summary->causes, (struct cut_cause){ xstrdup(name), 0 });
	return summary->causes.nr;
}

void profile_summary__add(struct profile_summary *summary, u32 cause, u64 weight, u64 samples)
{
	if (summary->weighs_periods) {
		summary->nr_events += weight;
		weight = samples;
	}
	summary->nr_received += samples;
	summary->weight += weight;
	if (cause)
		summary->causes.v[cause - 1].weight += weight;
}

static int compare_causes(const void *left, const void *right)
{
	const struct cut_cause *a = left, *b = right;

	return compare(b->weight, a->weight) ?: strcmp(a->name, b->name);
}

static u64 cut_weight(const struct profile_summary *summary)
{
	u64 weight = 0;

	array__for_each(cause, &summary->causes)
		weight += cause->weight;
	return weight;
}

static u64 in_units(const struct profile_summary *summary, u64 weight)
{
	return summary->off_cpu ? weight / NSEC_PER_USEC : weight;
}

/* A wait can be lost after its stack has been received. */
static u64 counted(const struct profile_summary *summary)
{
	return summary->off_cpu ? min(summary->samples - summary->lost, summary->nr_received) :
				  summary->nr_received;
}

static bool counts_samples(const struct profile_summary *summary)
{
	return !summary->off_cpu && !summary->is_sum;
}

static u64 whole_weight(const struct profile_summary *summary)
{
	return counts_samples(summary) ? summary->nr_whole : summary->weight - cut_weight(summary);
}

/* The programs count samples, losses and whole stacks. User space counts what it has received. */
static void check_totals(const struct profile_summary *summary)
{
	u64 by_kind = whole_weight(summary) + cut_weight(summary);

	if (summary->samples != counted(summary) + summary->lost)
		pr_warning("the counts do not add up: %" PRIu64 " samples were taken, but %" PRIu64
			   " were counted or lost",
			   summary->samples, counted(summary) + summary->lost);
	if (counts_samples(summary) && by_kind != counted(summary))
		pr_warning("the counts do not add up: %" PRIu64
			   " stacks were whole or cut, but %" PRIu64 " were counted",
			   by_kind, counted(summary));
}

static void warn_of_gaps(const struct profile_summary *summary)
{
	u64 missed = summary->nr_occurred - min(summary->nr_events, summary->nr_occurred);
	u64 period = summary->period ?: summary->nr_events / (summary->samples ?: 1);

	if (!period || missed <= summary->nr_occurred / 4 || missed / period < MIN_SAMPLES_MISSED)
		return;
	pr_warning(
		"the samples cover only %.0f%% of the %s: %s",
		100 * (double)summary->nr_events / (double)summary->nr_occurred,
		summary->is_clock ? "CPU time" : "events",
		summary->is_clock && period < MIN_STEADY_PERIOD_NS ?
			"the timer may not keep up, so lower the rate" :
			"tasks that end within a period are missed, so raise the rate or use -a; if the tasks were long, interrupts came late, so lower it");
}

void profile_summary__print(struct profile_summary *summary)
{
	u64 whole = summary->weight - cut_weight(summary);
	/* Rounded down, so that 100% means all. */
	u64 share = summary->weight ? (u64)((unsigned __int128)whole * 10000 / summary->weight) : 0;
	const char *noun = summary->off_cpu ? "waits" : summary->of_probes ? "stacks" : "samples";
	const char *unit = summary->off_cpu ? "microseconds" :
			   summary->is_sum  ? "of the sum" :
					      noun;
	STRBUF(line);

	strbuf__addf(&line, "%" PRIu64 " %s: %" PRIu64 " counted, %" PRIu64 " lost",
		     summary->samples, noun, counted(summary), summary->lost);
	if (summary->weight)
		strbuf__addf(&line, "; %" PRIu64 ".%02" PRIu64 "%% %s whole stacks", share / 100,
			     share % 100,
			     summary->off_cpu ? "of the time has" :
			     summary->is_sum  ? "of the sum has" :
						"have");
	if (summary->lost)
		pr_warning("%s", line.data);
	else
		pr_info("%s", line.data);

	check_totals(summary);
	array__sort(&summary->causes, compare_causes);
	for (size_t i = 0; i < summary->causes.nr && i < MAX_CAUSES_SHOWN; i++)
		pr_info("  %" PRIu64 " %s cut at %s",
			in_units(summary, summary->causes.v[i].weight), unit,
			summary->causes.v[i].name);
	if (summary->causes.nr > MAX_CAUSES_SHOWN)
		pr_info("  and at %zu other places: --summary lists them",
			summary->causes.nr - MAX_CAUSES_SHOWN);
	if (summary->weighs_periods)
		pr_info("the profile counts the %" PRIu64 " events that the samples stand for",
			summary->nr_events);
	if (summary->nr_weightless)
		pr_warning("%" PRIu64
			   " values are not in the sum: they were negative or unreadable",
			   summary->nr_weightless);
	if (summary->nr_throttled)
		pr_warning("the kernel paused sampling %" PRIu64
			   " times, so busy moments are undercounted: lower the rate",
			   summary->nr_throttled);
	else if (!summary->lost)
		warn_of_gaps(summary);
	if (summary->lost_mappings)
		pr_warning("%" PRIu64
			   " records of mappings were lost: some frames may have no name",
			   summary->lost_mappings);
}

char *profile_summary__json(struct profile_summary *summary)
{
	JSON(top, json_object_new_object());
	struct json_object *cuts;

	json__set_u64(top, "samples", summary->samples);
	json__set_u64(top, "counted", counted(summary));
	json__set_u64(top, "lost", summary->lost);
	if (summary->weighs_periods)
		json__set_u64(top, "events", summary->nr_events);
	json__set_u64(top, "whole", in_units(summary, whole_weight(summary)));
	json__set_u64(top, "truncated", in_units(summary, cut_weight(summary)));
	json__set_u64(top, "stacks_sent", summary->nr_sent);
	json__set_u64(top, "finished_in_user_space", summary->nr_finished);
	json__set_u64(top, "throttled", summary->nr_throttled);
	array__sort(&summary->causes, compare_causes);
	cuts = json__add_array(top, "cuts");
	array__for_each(cause, &summary->causes) {
		struct json_object *cut = json__push_object(cuts);

		json__set_text(cut, "at", cause->name);
		json__set_u64(cut, "truncated", in_units(summary, cause->weight));
	}
	/* Unlike our other JSON, it has no space after a colon. */
	return xasprintf("%s\n",
			 json_object_to_json_string_ext(
				 top, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE));
}

void profile_summary__add_stacks(const struct profile_summary *summary, struct json_object *root)
{
	struct json_object *stacks = json_object_new_object();

	json__set_u64(stacks, "taken", summary->samples);
	json__set_u64(stacks, "whole", summary->nr_whole);
	json__set_u64(stacks, "truncated", counted(summary) - summary->nr_whole);
	json__set_u64(stacks, "lost", summary->lost);
	json_object_object_add(root, "stacks", stacks);
}

void profile_summary__release(struct profile_summary *summary)
{
	array__for_each(cause, &summary->causes)
		free(cause->name);
	array__release(&summary->causes);
}
