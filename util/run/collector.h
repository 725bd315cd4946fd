/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COLLECTOR_H
#define PERF_BPF_RUN_COLLECTOR_H

/* Takes records from the rings to the sink, in the layout of the events that are shown. */

#include "data/synthesize.h"
#include "event/setid-exec.h"
#include "loader/bpf-loader.h"
#include "profile/counter.h"
#include "run/coverage/coverage.h"
#include "run/order.h"
#include "run/rendering.h"
#include "run/sink.h"
#include "unwind/chains.h"

/* For one event that is shown. */
struct tally {
	u64 samples;    /* that reached us */
	u64 too_big;    /* of those, for a record */
	u64 past_limit; /* of those, after the first `max_samples` */
	u64 throttles;
};

struct collector {
	struct evlist *evlist;
	struct bpf_loader *loader;
	struct chains *chains; /* or NULL */
	struct rendering *rendering;
	struct stack_counter *stacks; /* or NULL */
	struct sink *sink;
	struct machine *machine;
	struct evsel_list shown;
	struct tally *tallies;
	u64 lost_reported; /* by the kernel's LOST records */

	/* With a limit, records are put in time order first, so that the oldest are the ones kept.
	 */
	u64 max_samples;         /* or 0 */
	u64 nr_queued, nr_given; /* samples, to `order` and from there to the sink */
	struct order order;

	const struct evsel *tracking;
	struct escapes escapes;
	struct coverage *coverage; /* or NULL */
	/* While a file is being switched: the records that the next one starts with. */
	struct strbuf *carry;
	struct strbuf built, scratch, stripped;
	u64 signature_bits; /* see arch/signature.h */
};

/*
 * Adds the tracking event to EVLIST, which is otherwise complete. If that has rings of its own, as
 * for an unwinder, the collector becomes what feeds MACHINE.
 */
void collector__init(struct collector *collector, struct evlist *evlist, struct bpf_loader *loader,
		     const struct target *target, struct sink *sink, struct machine *machine);
void collector__release(struct collector *collector);

/* One pass over the rings, and with DUMP over the flight recorders as well. */
struct error *collector__drain(struct collector *collector, bool dump);
/* Whether it has all the samples that are wanted. The last drain gives them to the sink. */
static inline bool collector__is_full(const struct collector *collector)
{
	return collector->max_samples && collector->nr_queued >= collector->max_samples;
}

/* Makes up records for EVSEL. */
struct synthesizer collector__synthesizer(struct collector *collector, const struct evsel *evsel);
/* Tells the machine, and not the sink, what the running tasks have mapped. */
void collector__learn_mappings(struct collector *collector, const struct target *target);
/* Finishes one file and starts the next with all that its samples need. */
struct error *collector__switch(struct collector *collector, const struct target *target,
				bool tail_synthesize);

#endif
