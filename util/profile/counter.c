// SPDX-License-Identifier: GPL-2.0-only
/*
 * The programs send a stack's frames once, when they first see it. After that they only add to a
 * count under its 128-bit key, so a busy program with few distinct stacks costs user space nothing.
 *
 * Those counts must be read and cleared without losing a sample, while sampling goes on. So time is
 * cut into epochs, and there are two maps: the programs count in one during even epochs, and in the
 * other during odd ones. To end an epoch we
 *
 *	1. raise the epoch's number, which sends new samples to the other map;
 *	2. wait until every program that had read the old number has returned;
 *	3. receive all the stacks that were sent until then, so that each key has its frames;
 *	4. empty the old map, to which nothing writes any more.
 *
 * The new map is empty, so each stack is sent again in each epoch, and the keys of the old one can
 * be forgotten. An epoch ends with each period, and whenever its map is full.
 */
#include "profile/counter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/clock.h"
#include "kernel/map-access.h"
#include "profile/off-cpu.h"

#define MARK_EVERY_MS 10000
#define MAX_RECEIVE_NS NSEC_PER_SEC
#define RETRY_US 50
#define BATCH_SIZE 1024

/* The last epoch in which the key of RECORD may be used. */
static u32 last_epoch(const struct stack_counter *counter, const struct stack_record *record)
{
	if (counter->mode == COUNT_HITS && !counter->ids.weigh_drains)
		return UINT32_MAX;
	/* A thread that blocks in one epoch, or an ID that is given, may be counted in the next. */
	return record->epoch + (counter->mode != COUNT_SAMPLES);
}

static void on_stack(const struct stack_record *record, bool is_replayed, void *arg)
{
	struct stack_counter *counter = arg;
	/* A copy has a key of its own, which no other sample uses. */
	bool may_recur = !is_replayed || counter->mode != COUNT_SAMPLES;

	if (record->flags & STACK_WEIGHT_ONLY) {
		known_stacks__count(&counter->stacks, &record->key, record->weight, 0);
		return;
	}
	known_stacks__add(&counter->stacks, record, may_recur, last_epoch(counter, record));
	counter->nr_new += may_recur && record->epoch == *counter->unwinder.programs.epoch;
	counter->summary.nr_sent++;
	counter->summary.nr_finished += is_replayed;
	counter->summary.nr_whole += is_replayed && stack_record__is_whole(record);
}

static struct error *load_for_hits(struct stack_counter *counter,
				   struct stack_programs_opts *programs)
{
	static const enum stack_program called[NR_STACK_CALLERS] = {
		[CALLER_AT_UPROBE] = ID_AT_PROBE,
		[CALLER_AT_KPROBE] = ID_AT_PROBE,
		[CALLER_AT_TRACEPOINT] = ID_AT_TRACEPOINT,
		[CALLER_AT_SAMPLE] = ID_AT_SAMPLE,
	};
	const int *fds = counter->ids.caller_fds;
	bool has_nmis = false;
	u32 first = 0;

	for (enum stack_caller at = 0; at < NR_STACK_CALLERS; at++) {
		programs->wanted[called[at]] |= fds[at] >= 0;
		has_nmis |= fds[at] >= 0 && at != CALLER_AT_UPROBE;
	}
	programs->gives_ids = counter->stacks.has_ids = true;
	programs->omits_labels = !counter->ids.with_labels;
	programs->may_be_preempted = fds[CALLER_AT_UPROBE] >= 0;
	size_stack_rings(programs, has_nmis);
	TRY(unwinder__open(&counter->unwinder, counter->namer.machine, programs, on_stack,
			   counter));
	for (enum stack_caller at = 0; at < NR_STACK_CALLERS; at++) {
		const int *prog_fd = &counter->unwinder.programs.prog_fds[called[at]];

		if (fds[at] >= 0 && bpf_map_update_elem(fds[at], &first, prog_fd, 0))
			return error__errno("cannot connect the programs to the unwinder");
	}
	return NULL;
}

static struct error *load_for_event(struct stack_counter *counter, struct evsel *evsel,
				    struct stack_programs_opts *programs)
{
	enum stack_program which = counter->mode == COUNT_WAITS ? COUNT_AT_SWITCH : COUNT_AT_SAMPLE;

	if (!evsel->attr.exclude_kernel)
		kernel_symbols__prefetch(&counter->namer.machine->kernel);
	counter->summary.weighs_periods = programs->weighs_periods = evsel__period_varies(evsel);
	programs->wanted[which] = true;
	programs->nr_blocked = counter->mode == COUNT_WAITS ? MAX_BLOCKED_THREADS : 0;
	plan_stack_rings(programs, &(struct evsel_list){ &evsel, 1, 1 });
	TRY(unwinder__open(&counter->unwinder, counter->namer.machine, programs, on_stack,
			   counter));
	evsel->prog_fd = counter->unwinder.programs.prog_fds[which];
	return NULL;
}

struct error *stack_counter__open(const struct stack_counter_opts *opts, struct machine *machine,
				  struct stack_counter **out)
{
	__cleanup(stack_counter__deletep) struct stack_counter *counter = xzalloc(sizeof(*counter));
	struct stack_programs_opts programs = { .nr_counts = opts->map_entries };

	counter->mode = opts->mode;
	counter->map_entries = opts->map_entries;
	counter->ids = opts->ids;
	counter->keeps_mappings = opts->keeps_mappings;
	counter->barrier_fd = counter->barrier_entry_fd = -1;
	counter->summary.off_cpu = opts->mode == COUNT_WAITS;
	counter->summary.of_probes = opts->mode == COUNT_HITS;
	counter->summary.is_sum = opts->ids.is_sum;
	counter->namer = (struct namer){ machine, opts->with_inlines, opts->with_addresses };
	known_stacks__init(&counter->stacks, &counter->namer, &counter->summary);
	TRY(opts->mode == COUNT_HITS ? load_for_hits(counter, &programs) :
				       load_for_event(counter, opts->evsel, &programs));
	*out = take_ptr(counter);
	return NULL;
}

void stack_counter__delete(struct stack_counter *counter)
{
	if (!counter)
		return;
	closep(&counter->barrier_fd);
	closep(&counter->barrier_entry_fd);
	known_stacks__release(&counter->stacks);
	id_map__release(&counter->first_ids);
	array__release(&counter->firsts);
	unwinder__release(&counter->unwinder);
	profile_summary__release(&counter->summary);
	free(counter);
}

/* Storing a map in a map of maps returns only when every program that was running has ended. */
static struct error *wait_for_programs(struct stack_counter *counter)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts);
	u32 zero = 0;

	if (counter->barrier_fd < 0) {
		counter->barrier_entry_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, 4, 4, 1, NULL);
		opts.inner_map_fd = counter->barrier_entry_fd;
		counter->barrier_fd =
			bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, NULL, 4, 4, 1, &opts);
	}
	if (bpf_map_update_elem(counter->barrier_fd, &zero, &counter->barrier_entry_fd, 0))
		return error__errno("cannot wait for the BPF programs");
	return NULL;
}

/* Handles what is in the rings now, and returns the time up to which that is all. */
static u64 catch_up(struct stack_counter *counter)
{
	machine__feed(counter->namer.machine);
	return stack_rings__receive(&counter->unwinder.rings, clock__now_ns(CLOCK_MONOTONIC));
}

/* A count is of no use without its stack, which may wait behind a record of the next epoch. */
void stack_counter__receive(struct stack_counter *counter)
{
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);

	while (catch_up(counter) < now_ns &&
	       clock__now_ns(CLOCK_MONOTONIC) - now_ns < MAX_RECEIVE_NS)
		usleep(RETRY_US);
}

static struct error *harvest(struct stack_counter *counter, int map_fd)
{
	struct stack_count counts[BATCH_SIZE];
	struct stack_key keys[BATCH_SIZE];
	u64 position;
	int status = 0;

	for (u64 *from = NULL; !status; from = &position) {
		u32 nr = BATCH_SIZE;
		MAP_ACCESS(access);

		map_access__prepare(&access);
		status = bpf_map_lookup_and_delete_batch(map_fd, from, &position, keys, counts, &nr,
							 NULL);
		map_access__end(&access);
		if (status && errno != ENOENT)
			return error__errno("cannot read the counts of stacks");
		for (u32 i = 0; i < nr; i++)
			known_stacks__count(&counter->stacks, &keys[i], counts[i].weight,
					    counts[i].samples);
	}
	return NULL;
}

static struct error *end_epoch(struct stack_counter *counter)
{
	const struct stack_programs *programs = &counter->unwinder.programs;
	u64 now_ns = counter->stopped_ns ?: clock__now_ns(CLOCK_MONOTONIC);
	bool is_last = counter->stopped_ns;
	u32 epoch = *programs->epoch;

	if (counter->ids.weigh && counter->ids.weigh_drains)
		TRY(counter->ids.weigh(counter->ids.arg));
	if (!is_last)
		__atomic_store_n(programs->epoch, epoch + 1, __ATOMIC_SEQ_CST);
	counter->nr_new = 0;
	/* Disabling an event waits for its program, but detaching from a tracepoint does not. */
	if (!is_last || counter->mode == COUNT_WAITS)
		TRY(wait_for_programs(counter));
	stack_counter__receive(counter);
	TRY(harvest(counter, programs->counts_fds[epoch & 1]));
	if (counter->mode == COUNT_WAITS)
		TRY(off_cpu__count_blocked(programs->blocked_fd, &counter->stacks, epoch, now_ns));
	known_stacks__forget(&counter->stacks, is_last ? UINT64_MAX : epoch + 1);
	return NULL;
}

struct error *stack_counter__work(struct stack_counter *counter)
{
	catch_up(counter);
	if (counter->nr_new >= counter->map_entries)
		TRY(end_epoch(counter));
	if (counter->namer.with_inlines && clock__now_ms() - counter->marked_ms >= MARK_EVERY_MS) {
		collection__mark_files(&counter->stacks.collection);
		counter->marked_ms = clock__now_ms();
	}
	collection__refresh_runtimes(&counter->stacks.collection);
	if (counter->keeps_mappings)
		table_maps__sweep(&counter->unwinder.maps, &counter->namer.machine->spaces);
	else
		machine__tidy(counter->namer.machine);
	return NULL;
}

void stack_counter__stop(struct stack_counter *counter)
{
	counter->stopped_ns = clock__now_ns(CLOCK_MONOTONIC);
	stack_programs__ignore_wakeups(&counter->unwinder.programs);
}

static struct error *read_totals(struct stack_counter *counter)
{
	int nr_cpus = libbpf_num_possible_cpus();
	__autofree struct stack_stats *stats = xcalloc(max(nr_cpus, 1), sizeof(*stats));
	MAP_ACCESS(access);
	u32 zero = 0;

	map_access__prepare(&access);
	if (nr_cpus < 0 || bpf_map_lookup_elem(counter->unwinder.programs.stats_fd, &zero, stats))
		return error__errno("cannot read the number of samples");
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		counter->summary.samples += stats[cpu].whole + stats[cpu].others;
		counter->summary.nr_whole += stats[cpu].whole;
		counter->summary.lost += stats[cpu].lost;
	}
	counter->summary.lost_mappings = counter->namer.machine->nr_lost_records;
	return NULL;
}

static enum report_unit unit_of(const struct stack_counter *counter)
{
	if (counter->mode == COUNT_HITS)
		return counter->summary.is_sum ? UNIT_SUM : UNIT_HITS;
	if (counter->mode == COUNT_WAITS)
		return UNIT_MICROSECONDS;
	return counter->summary.weighs_periods ? UNIT_EVENTS : UNIT_SAMPLES;
}

struct error *stack_counter__take(struct stack_counter *counter, struct report *report)
{
	if (counter->ids.weigh && !counter->ids.weigh_drains)
		TRY(counter->ids.weigh(counter->ids.arg));
	TRY(end_epoch(counter));
	known_stacks__take(&counter->stacks, report);
	report->unit = unit_of(counter);
	if (counter->mode == COUNT_WAITS) {
		array__for_each(node, &report->tree.nodes)
			node->self = (node->self + NSEC_PER_USEC / 2) / NSEC_PER_USEC;
	}
	if (counter->namer.with_addresses)
		namer__keep_files(&counter->namer, report);
	return counter->stopped_ns ? read_totals(counter) : NULL;
}

struct error *stack_counter__finish(struct stack_counter *counter)
{
	TRY(end_epoch(counter));
	return read_totals(counter);
}

const struct report *stack_counter__name(struct stack_counter *counter, u64 id,
					 struct frame_list *frames)
{
	const struct known_stack *known = known_stacks__find_id(&counter->stacks, id);

	if (!known)
		return NULL;
	collection__name(&counter->stacks.collection, known->node, frames);
	return counter->stacks.collection.named;
}

u64 stack_counter__first_id(struct stack_counter *counter, u64 id)
{
	const struct known_stack *known = known_stacks__find_id(&counter->stacks, id);
	u32 *number = known ? id_map__slot(&counter->first_ids, known->node) : NULL;

	if (!number)
		return id;
	if (!*number) {
		array__add(&counter->firsts, id);
		*number = counter->firsts.nr;
	}
	return counter->firsts.v[*number - 1];
}

void stack_counter__weigh(struct stack_counter *counter, u64 id, const char *const *values,
			  size_t nr, u64 weight)
{
	const struct known_stack *known = known_stacks__find_id(&counter->stacks, id);
	struct collection *collection = &counter->stacks.collection;
	u32 node;

	if (!known)
		return;
	node = nr ? collection__add_fields(collection, known->node, values, nr) : known->node;
	collection->tree.nodes.v[node].self += weight;
	if (counter->summary.is_sum)
		profile_summary__add(&counter->summary, known->cause, weight, 0);
}
