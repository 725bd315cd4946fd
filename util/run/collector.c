// SPDX-License-Identifier: GPL-2.0-only
#include "run/collector.h"

#include "arch/signature.h"

void collector__release(struct collector *collector)
{
	array__release(&collector->shown);
	escapes__release(&collector->escapes);
	order__release(&collector->order);
	free(take_ptr(collector->tallies));
	strbuf__release(&collector->built);
	strbuf__release(&collector->scratch);
	strbuf__release(&collector->stripped);
}

static void add_record(struct collector *collector, const struct perf_event_header *record,
		       const struct evsel *shown)
{
	if (!collector->max_samples) {
		sink__add(collector->sink, record, shown);
		return;
	}
	collector->nr_queued += record->type == PERF_RECORD_SAMPLE;
	order__add(&collector->order, record, shown, record__time_ns(record, &shown->attr));
}

static void add_within_limit(const struct perf_event_header *record, const struct evsel *shown,
			     void *arg)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct collector *collector = arg;

	if (is_sample && collector->nr_given == collector->max_samples) {
		collector->tallies[shown->index].past_limit++;
		return;
	}
	collector->nr_given += is_sample;
	sink__add(collector->sink, record, shown);
}

static void add_built(struct collector *collector, const struct evsel *shown)
{
	add_record(collector, (const void *)collector->built.data, shown);
}

/* A sample that has grown past the size of a record gives up the far end of its stack copy. */
static void build_sample(struct collector *collector, struct sample *sample,
			 const struct evsel *shown)
{
	const u64 step = 1024;

	strbuf__truncate(&collector->built, 0);
	while (!sample__build(sample, &shown->attr, &collector->built)) {
		if (sample->stack_size <= step) {
			collector->tallies[shown->index].too_big++;
			return;
		}
		sample->stack_size -= step;
		sample->stack_valid = min(sample->stack_valid, sample->stack_size);
	}
	add_built(collector, shown);
}

static void take_sample(struct collector *collector, const struct perf_event_header *record,
			const struct evsel *evsel, const struct evsel *shown)
{
	bool needs_chain = collector->chains && evsel__unwinds_in_bpf(evsel);
	bool needs_text = rendering__applies_to(collector->rendering, shown);
	bool is_signed =
		collector->signature_bits && (shown->attr.sample_type & PERF_SAMPLE_REGS_USER);
	struct sample sample;

	collector->tallies[shown->index].samples++;
	if (!evsel->rewrite && !needs_chain && !needs_text && !is_signed &&
	    !shown->program_period && evsel->attr.sample_type == shown->attr.sample_type) {
		add_record(collector, record, shown);
	} else if (sample__parse(&sample, record, &evsel->attr)) {
		strbuf__truncate(&collector->scratch, 0);
		if (evsel->rewrite && !evsel->rewrite(evsel, &sample, &collector->scratch)) {
			collector->tallies[shown->index].samples--;
			return;
		}
		sample.period = shown->program_period ?: sample.period;
		if (needs_chain)
			chains__complete(collector->chains, evsel, &sample);
		strbuf__truncate(&collector->stripped, 0);
		if (is_signed)
			sample__strip_signatures(&sample, &evsel->attr, collector->signature_bits,
						 &collector->stripped);
		if (needs_text)
			rendering__apply(collector->rendering, shown, &sample);
		build_sample(collector, &sample, shown);
	}
}

static void take_record(const struct perf_event_header *record, struct evsel *evsel,
			const struct ring *ring __maybe_unused, void *arg)
{
	const struct evsel *shown = evsel->part_of ?: evsel;
	struct collector *collector = arg;
	struct sample who;

	if (record->type == PERF_RECORD_SAMPLE) {
		take_sample(collector, record, evsel, shown);
		return;
	}
	if (record->type == PERF_RECORD_LOST)
		collector->lost_reported += ((const struct lost_record *)record)->lost;
	else if (record->type == PERF_RECORD_THROTTLE)
		collector->tallies[shown->index].throttles++;
	else if (collector->carry && evsel == collector->tracking)
		strbuf__add(collector->carry, record, record->size);

	strbuf__truncate(&collector->built, 0);
	strbuf__add(&collector->built, record,
		    record->size - record__parse_ending(&who, record, &evsel->attr));
	record__end(&collector->built, &shown->attr, &who);
	if (collector->sink->needs_mappings || collector->evlist->has_tracking_rings)
		machine__note(collector->machine, record, evsel);
	if (evsel == collector->tracking && evsel->reach == EVSEL_TARGET)
		escapes__note(&collector->escapes, record, evsel);
	if (evsel == collector->tracking && collector->coverage)
		coverage__note(collector->coverage, record, evsel);
	add_built(collector, shown);
}

static void drain_tracking(void *arg)
{
	struct collector *collector = arg;

	evlist__drain(collector->evlist, RING_TRACKING, take_record, collector);
}

void collector__init(struct collector *collector, struct evlist *evlist, struct bpf_loader *loader,
		     const struct target *target, struct sink *sink, struct machine *machine)
{
	*collector = (struct collector){
		.evlist = evlist, .loader = loader, .sink = sink, .machine = machine
	};
	collector->signature_bits = arch__signature_bits();
	evsel_list__shown(&evlist->evsels, &collector->shown);
	collector->tallies = xcalloc(collector->shown.nr, sizeof(*collector->tallies));
	collector->tracking = evlist__add_tracking(evlist, collector->shown.v[0], target);
	if (evlist->has_tracking_rings && collector->tracking->reach != EVSEL_UNOPENED) {
		machine->feed = drain_tracking;
		machine->feed_arg = collector;
	}
}

static void take_map_sample(struct sample *sample, struct evsel *evsel, void *arg)
{
	const struct evsel *shown = evsel->part_of ?: evsel;
	struct collector *collector = arg;

	collector->tallies[shown->index].samples++;
	build_sample(collector, sample, shown);
}

struct error *collector__drain(struct collector *collector, bool dump)
{
	if (collector->chains)
		chains__begin_round(collector->chains);
	if (dump)
		evlist__drain(collector->evlist, RING_OVERWRITE, take_record, collector);
	evlist__drain(collector->evlist, RING_SAMPLES, take_record, collector);
	/*
	 * A sample's mapping and name records are older than the sample. So draining the tracking
	 * rings last ensures that they arrive in the same pass.
	 */
	drain_tracking(collector);
	escapes__end_pass(&collector->escapes);
	if (collector->chains)
		chains__end_round(collector->chains, collector->sink->needs_mappings);
	/* A flight recorder's samples may need mappings of any age. */
	if (collector->rendering->has_symbols && !collector->sink->needs_mappings &&
	    !collector->rendering->has_old_samples)
		machine__tidy(collector->machine);
	bpf_loader__drain(collector->loader, take_map_sample, collector);
	/* What was drained may hold IDs of stacks. */
	if (collector->stacks)
		stack_counter__receive(collector->stacks);
	order__flush(&collector->order, dump, add_within_limit, collector);
	return sink__flush(collector->sink);
}

static void add_made_up(const struct perf_event_header *record, const struct evsel *evsel,
			void *arg)
{
	struct collector *collector = arg;

	if (collector->carry) {
		strbuf__add(collector->carry, record, record->size);
		return;
	}
	/* An unwinder reads the mappings of running tasks for itself. */
	if (collector->sink->needs_mappings || collector->rendering->has_symbols)
		machine__note(collector->machine, record, evsel);
	sink__add(collector->sink, record, evsel);
}

struct synthesizer collector__synthesizer(struct collector *collector, const struct evsel *evsel)
{
	return (struct synthesizer){
		.evsel = evsel,
		.add = add_made_up,
		.arg = collector,
		.data_mappings = collector->tracking->attr.mmap_data,
	};
}

static void note_made_up(const struct perf_event_header *record, const struct evsel *evsel,
			 void *machine)
{
	machine__note(machine, record, evsel);
}

void collector__learn_mappings(struct collector *collector, const struct target *target)
{
	struct synthesizer synth = { .evsel = collector->shown.v[0],
				     .add = note_made_up,
				     .arg = collector->machine };

	synthesize__target(&synth, target);
}

/*
 * The tasks are described before the last drain of the old file, and what that drain tells of them
 * goes to both files. So nothing that a task does meanwhile is missing from the new one.
 */
struct error *collector__switch(struct collector *collector, const struct target *target,
				bool tail_synthesize)
{
	struct synthesizer synth = collector__synthesizer(collector, collector->shown.v[0]);
	struct error *err;
	STRBUF(carry);

	if (tail_synthesize)
		synthesize__target(&synth, target);
	collector->carry = &carry;
	synthesize__kernel(&synth);
	synthesize__target(&synth, target);
	err = collector__drain(collector, true);
	collector->carry = NULL;
	TRY(err);
	TRY(collector->sink->next_file(collector->sink));
	for (size_t at = 0; at < carry.len;) {
		const struct perf_event_header *record = (const void *)(carry.data + at);

		sink__add(collector->sink, record, synth.evsel);
		at += record->size;
	}
	return NULL;
}
