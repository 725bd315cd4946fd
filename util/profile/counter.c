// SPDX-License-Identifier: GPL-2.0-only
/*
 * Time is cut into epochs. The programs count in one map during even ones and in another during
 * odd ones, so a map can be emptied while nothing writes to it. An epoch ends with each period,
 * and whenever its map is full.
 */
#include "profile/counter.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/log.h"
#include "event/sample.h"
#include "kernel/map-access.h"
#include "stacks.skel.h"

#define MARK_EVERY_MS 10000
#define TRACKING_RING_SIZE (512U << 10)
#define MAX_BLOCKED_THREADS 65536
#define MAX_ATTACH_TRIES 4
#define MAX_RECEIVE_NS NSEC_PER_SEC
#define RETRY_US 50
#define BATCH_SIZE 1024
#define NSEC_PER_USEC 1000

struct known_stack {
	struct stack_key key;
	u32 node, cause;
	u32 epoch;   /* the last one that it may be counted in */
	u64 advance; /* counted for waits that had not ended, and so is not counted again */
	UT_hash_handle hh;
};

static void note_record(const struct perf_event_header *record, struct evsel *evsel,
			const struct ring *ring __maybe_unused, void *arg)
{
	struct sampler *sampler = arg;

	if (record->type == PERF_RECORD_LOST)
		sampler->summary.lost_mappings += ((const struct lost_record *)record)->lost;
	else if (record->type == PERF_RECORD_THROTTLE)
		sampler->summary.nr_throttled++;
	else
		unwinder__note(&sampler->unwinder, record, evsel);
	/* With probes, the recorder watches for these. */
	if (evsel->always_on && evsel->reach == EVSEL_TARGET && !sampler->opts.probes)
		escapes__note(&sampler->escapes, record, evsel);
}

static void note_mappings(struct sampler *sampler)
{
	sampler->noted_ns = clock__now_ns(CLOCK_MONOTONIC);
	evlist__drain(&sampler->evlist, false, note_record, sampler);
	escapes__end_pass(&sampler->escapes);
}

static struct known_stack *find_known(const struct sampler *sampler, const struct stack_key *key)
{
	struct known_stack *known;

	HASH_FIND_BYHASHVALUE(hh, sampler->known, key, sizeof(*key), (u32)key->a, known);
	return known;
}

static void count(struct sampler *sampler, u32 node, u32 cause, u64 weight, u64 samples)
{
	sampler->collection.tree.nodes.v[node].self += weight;
	sampler->nr_samples += samples;
	profile_summary__add(&sampler->summary, cause, weight, samples);
}

static void count_known(struct sampler *sampler, const struct stack_key *key, u64 weight,
			u64 samples)
{
	struct known_stack *known = find_known(sampler, key);
	u64 repaid;

	if (!known)
		return;
	repaid = min(weight, known->advance);
	known->advance -= repaid;
	count(sampler, known->node, known->cause, weight - repaid, samples);
}

static void add_stack(struct sampler *sampler, const struct stack_record *record, bool may_recur)
{
	struct known_stack *known = find_known(sampler, &record->key), once = { 0 };

	if (!known) {
		known = may_recur ? xzalloc(sizeof(*known)) : &once;
		known->key = record->key;
		known->node = collection__add(&sampler->collection, record);
		known->cause = profile_summary__cause(&sampler->summary,
						      &sampler->unwinder.binaries, record);
		if (may_recur)
			HASH_ADD_BYHASHVALUE(hh, sampler->known, key, sizeof(known->key),
					     (u32)known->key.a, known);
	}
	/* A thread that blocks in one epoch may be counted in the next. */
	known->epoch = max(known->epoch, record->epoch + sampler->opts.off_cpu);
	sampler->nr_new += may_recur && record->epoch == sampler->unwinder.skel->bss->epoch;
	sampler->summary.nr_sent++;
	count(sampler, known->node, known->cause, record->weight, 1);
}

static void on_record(const struct stack_record *record, void *arg)
{
	struct sampler *sampler = arg;

	if (record->flags & STACK_WEIGHT_ONLY) {
		count_known(sampler, &record->key, record->weight, 0);
	} else if (record->flags & STACK_UNFINISHED) {
		struct whole_stack stack;

		if (record->time_ns >= sampler->noted_ns)
			note_mappings(sampler);
		unwinder__finish(&sampler->unwinder, (const struct stack_copy *)record, &stack);
		add_stack(sampler, &stack.record, sampler->opts.off_cpu);
		sampler->summary.nr_finished++;
		sampler->summary.nr_whole += stack_record__is_whole(&stack.record);
	} else {
		add_stack(sampler, record, true);
	}
}

static struct bpf_program *program_at(const struct stacks_bpf *skel, const struct tail_slot *probe)
{
	return probe->is_probe ? skel->progs.count_at_probe : skel->progs.count_at_tracepoint;
}

static struct error *prepare_probes(const struct sampler_opts *opts, struct stacks_bpf *skel)
{
	__autoarray struct evsel_list chosen = { 0 };

	bpf_map__set_max_entries(skel->maps.walks, STACK_WALKS_PER_CPU);
	array__for_each(probe, opts->probes) {
		bpf_program__set_autoload(program_at(skel, probe), true);
		array__add(&chosen, probe->evsel);
	}
	stack_rings__plan(skel, &chosen, 0);
	skel->rodata->is_weighted = opts->weights_fd >= 0;
	if (opts->weights_fd >= 0 && bpf_map__reuse_fd(skel->maps.weights, opts->weights_fd))
		return error__errno("cannot share a map with the probes");
	return NULL;
}

static struct error *attach_probes(const struct sampler_opts *opts, const struct stacks_bpf *skel)
{
	array__for_each(probe, opts->probes)
		TRY(tail_slot__fill(probe, bpf_program__fd(program_at(skel, probe))));
	return NULL;
}

static struct error *load_programs(struct sampler *sampler, struct evsel *evsel)
{
	bool off_cpu = sampler->opts.off_cpu;
	struct bpf_program *program;
	struct stacks_bpf *skel;

	TRY(unwinder__open(&sampler->unwinder));
	skel = sampler->unwinder.skel;
	program = off_cpu ? skel->progs.on_switch_out : skel->progs.on_sample;
	if (sampler->opts.probes) {
		TRY(prepare_probes(&sampler->opts, skel));
	} else {
		bpf_program__set_autoload(program, true);
		stack_rings__plan(skel, &sampler->evlist.evsels, 0);
	}
	bpf_program__set_autoload(skel->progs.on_switch_in, off_cpu);
	skel->rodata->weighs_periods = sampler->summary.weighs_periods;
	bpf_map__set_max_entries(skel->maps.even_counts, sampler->opts.map_entries);
	bpf_map__set_max_entries(skel->maps.odd_counts, sampler->opts.map_entries);
	bpf_map__set_max_entries(skel->maps.blocked, off_cpu ? MAX_BLOCKED_THREADS : 1);
	if (getrandom((void *)&skel->rodata->seed, sizeof(skel->rodata->seed), GRND_INSECURE) < 0)
		return error__errno("cannot get random numbers");
	TRY(unwinder__load(&sampler->unwinder));
	if (sampler->opts.probes)
		TRY(attach_probes(&sampler->opts, skel));
	else
		evsel->prog_fd = bpf_program__fd(program);

	TRY(stack_rings__open(&sampler->records, skel, on_record, sampler));
	if (off_cpu) {
		skel->links.on_switch_in = bpf_program__attach(skel->progs.on_switch_in);
		if (!skel->links.on_switch_in)
			return error__errno("cannot attach to the sched_switch tracepoint");
	}
	return NULL;
}

struct error *sampler__open(const struct sampler_opts *opts, struct evsel *evsel,
			    struct sampler **out)
{
	__cleanup(sampler__deletep) struct sampler *sampler = xzalloc(sizeof(*sampler));

	sampler->opts = *opts;
	sampler->summary.off_cpu = opts->off_cpu;
	sampler->summary.of_probes = opts->probes != NULL;
	sampler->summary.is_sum = opts->probes && opts->weights_fd >= 0;
	sampler->summary.weighs_periods = evsel__period_varies(evsel);
	sampler->barrier_fd = sampler->barrier_entry_fd = -1;
	array__add(&sampler->evlist.evsels, evsel);
	sampler->namer = (struct namer){ .binaries = &sampler->unwinder.binaries,
					 .with_inlines = opts->with_inlines,
					 .with_addresses = opts->with_addresses };
	collection__init(&sampler->collection, &sampler->namer);
	if (opts->probes)
		evsel->reach = EVSEL_UNOPENED;
	else if (!evsel->attr.exclude_kernel)
		namer__start(&sampler->namer);
	TRY(load_programs(sampler, evsel));
	*out = take_ptr(sampler);
	return NULL;
}

/* Drops the stacks that cannot be counted in EPOCH or later. */
static void forget_stacks(struct sampler *sampler, u64 epoch)
{
	struct known_stack *known = sampler->known, *next;

	HASH_CLEAR(hh, sampler->known);
	for (; known; known = next) {
		next = known->hh.next;
		if (known->epoch < epoch)
			free(known);
		else
			HASH_ADD_BYHASHVALUE(hh, sampler->known, key, sizeof(known->key),
					     (u32)known->key.a, known);
	}
}

void sampler__delete(struct sampler *sampler)
{
	evlist__release(&sampler->evlist);
	escapes__release(&sampler->escapes);
	stack_rings__release(&sampler->records);
	closep(&sampler->barrier_fd);
	closep(&sampler->barrier_entry_fd);
	forget_stacks(sampler, UINT64_MAX);
	collection__release(&sampler->collection);
	namer__release(&sampler->namer);
	unwinder__release(&sampler->unwinder);
	profile_summary__release(&sampler->summary);
	free(sampler);
}

struct error *sampler__start(struct sampler *sampler, const struct target *target)
{
	struct evlist *evlist = &sampler->evlist;
	struct evsel *tracking = evlist__add_tracking(evlist, evlist->evsels.v[0], target);
	struct error *err;

	sampler->follows_tasks = target->kind != TARGET_CPUS;
	evlist->max_ring_size = TRACKING_RING_SIZE;
	evlist->enable_on_exec = true;
	err = evlist__open(evlist, target);
	/* With probes, this is the only event here, and need not be limited to the target. */
	if (err && err->code == EMFILE && sampler->opts.probes && target->kind == TARGET_TASKS) {
		pr_debug("%s; following the mappings of all tasks instead", err->message);
		error__delete(err);
		evlist__close(evlist);
		tracking->reach = EVSEL_ALL_CPUS;
		tracking->attr.inherit = 0;
		err = evlist__open(evlist, target);
	}
	TRY(err);
	/* A thread that starts meanwhile may both inherit the event and get its own. */
	for (int tries = 1; !sampler->opts.probes && evlist->origins && tries < MAX_ATTACH_TRIES;
	     tries++) {
		evlist__close(evlist);
		TRY(evlist__open(evlist, target));
	}
	if (!sampler->opts.probes && evlist->origins)
		pr_warning("threads that started while perf-bpf attached may be counted twice");
	evlist__set_enabled(evlist, false, true);
	unwinder__prepare(&sampler->unwinder, target);
	evlist__set_enabled(evlist, true, true);
	return NULL;
}

/* Storing a map in a map of maps returns only when every program that was running has ended. */
static struct error *wait_for_programs(struct sampler *sampler)
{
	LIBBPF_OPTS(bpf_map_create_opts, opts);
	u32 zero = 0;

	if (sampler->barrier_fd < 0) {
		sampler->barrier_entry_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, 4, 4, 1, NULL);
		opts.inner_map_fd = sampler->barrier_entry_fd;
		sampler->barrier_fd =
			bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, NULL, 4, 4, 1, &opts);
	}
	if (bpf_map_update_elem(sampler->barrier_fd, &zero, &sampler->barrier_entry_fd, 0))
		return error__errno("cannot wait for the BPF programs");
	return NULL;
}

/* Handles what is in the rings now, and returns the time up to which that is all. */
static u64 catch_up(struct sampler *sampler)
{
	note_mappings(sampler);
	return stack_rings__receive(&sampler->records, clock__now_ns(CLOCK_MONOTONIC));
}

/* A count is of no use without its stack, which may wait behind a record of the next epoch. */
static void receive_all(struct sampler *sampler)
{
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);

	while (catch_up(sampler) < now_ns &&
	       clock__now_ns(CLOCK_MONOTONIC) - now_ns < MAX_RECEIVE_NS)
		usleep(RETRY_US);
}

static struct error *harvest(struct sampler *sampler, const struct bpf_map *map)
{
	struct stack_count counts[BATCH_SIZE];
	struct stack_key keys[BATCH_SIZE];
	u64 position;
	int status = 0;

	for (u64 *from = NULL; !status; from = &position) {
		u32 nr = BATCH_SIZE;
		MAP_ACCESS(access);

		map_access__prepare(&access);
		status = bpf_map_lookup_and_delete_batch(bpf_map__fd(map), from, &position, keys,
							 counts, &nr, NULL);
		map_access__end(&access);
		if (status && errno != ENOENT)
			return error__errno("cannot read the counts of stacks");
		for (u32 i = 0; i < nr; i++)
			count_known(sampler, &keys[i], counts[i].weight, counts[i].samples);
	}
	return NULL;
}

struct blocked_list {
	struct blocked_thread *v;
	size_t nr, cap;
};

static struct error *list_blocked(const struct sampler *sampler, struct blocked_list *threads)
{
	__autofree u32 *tids = xcalloc(MAX_BLOCKED_THREADS, sizeof(*tids));
	u32 nr = MAX_BLOCKED_THREADS;
	MAP_ACCESS(access);
	u64 position;

	threads->v = xcalloc(nr, sizeof(*threads->v));
	map_access__prepare(&access);
	if (bpf_map_lookup_batch(bpf_map__fd(sampler->unwinder.skel->maps.blocked), NULL, &position,
				 tids, threads->v, &nr, NULL) &&
	    errno != ENOENT)
		return error__errno("cannot list the threads that are blocked");
	threads->nr = nr;
	return NULL;
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(&((const struct blocked_thread *)a)->key,
		      &((const struct blocked_thread *)b)->key, sizeof(struct stack_key));
}

/* Counts the waits that go on, up to NOW_NS. The programs report each one whole when it ends. */
static struct error *count_blocked(struct sampler *sampler, u32 epoch, u64 now_ns)
{
	__autoarray struct blocked_list blocked = { 0 };
	u64 waited_ns = 0;

	TRY(list_blocked(sampler, &blocked));
	array__sort(&blocked, compare_keys);
	array__for_each(thread, &blocked) {
		struct known_stack *known = find_known(sampler, &thread->key);

		waited_ns += now_ns - min((u64)thread->since_ns, now_ns);
		if (thread + 1 < blocked.v + blocked.nr && !compare_keys(thread, thread + 1))
			continue;
		/* It may end just after the next epoch has, before this list is read again. */
		if (known)
			known->epoch = max(known->epoch, epoch + 2);
		if (known && waited_ns > known->advance) {
			count(sampler, known->node, known->cause, waited_ns - known->advance, 0);
			known->advance = waited_ns;
		}
		waited_ns = 0;
	}
	return NULL;
}

static struct error *end_epoch(struct sampler *sampler, bool last)
{
	struct stacks_bpf *skel = sampler->unwinder.skel;
	u64 now_ns = clock__now_ns(CLOCK_MONOTONIC);
	u32 epoch = skel->bss->epoch;

	if (last) {
		bpf_link__destroy(take_ptr(skel->links.on_switch_in));
		evlist__set_enabled(&sampler->evlist, false, false);
	} else {
		__atomic_store_n(&skel->bss->epoch, epoch + 1, __ATOMIC_SEQ_CST);
	}
	sampler->nr_new = 0;
	/* Disabling an event waits for its program, but detaching from a tracepoint does not. */
	if (!last || sampler->opts.off_cpu)
		TRY(wait_for_programs(sampler));
	receive_all(sampler);
	TRY(harvest(sampler, epoch & 1 ? skel->maps.odd_counts : skel->maps.even_counts));
	if (sampler->opts.off_cpu)
		TRY(count_blocked(sampler, epoch, now_ns));
	forget_stacks(sampler, last ? UINT64_MAX : epoch + 1);
	return NULL;
}

struct error *sampler__work(struct sampler *sampler)
{
	catch_up(sampler);
	if (sampler->nr_new >= sampler->opts.map_entries)
		TRY(end_epoch(sampler, false));
	if (sampler->opts.with_inlines && clock__now_ms() - sampler->marked_ms >= MARK_EVERY_MS) {
		collection__mark_binaries(&sampler->collection);
		sampler->marked_ms = clock__now_ms();
	}
	unwinder__tidy(&sampler->unwinder);
	return NULL;
}

struct error *sampler__poll(struct sampler *sampler, int fd)
{
	struct pollfd fds[] = { { fd, POLLIN, 0 },
				{ stack_rings__poll_fd(&sampler->records), POLLIN, 0 } };

	poll(fds, ARRAY_SIZE(fds), SAMPLER_POLL_MS);
	return sampler__work(sampler);
}

static struct error *read_totals(struct sampler *sampler)
{
	int nr_cpus = libbpf_num_possible_cpus();
	__autofree struct stack_stats *stats = xcalloc(max(nr_cpus, 1), sizeof(*stats));
	MAP_ACCESS(access);
	u32 zero = 0;

	map_access__prepare(&access);
	if (nr_cpus < 0 ||
	    bpf_map_lookup_elem(bpf_map__fd(sampler->unwinder.skel->maps.stats), &zero, stats))
		return error__errno("cannot read the number of samples");
	for (int cpu = 0; cpu < nr_cpus; cpu++) {
		sampler->summary.samples += stats[cpu].whole + stats[cpu].others;
		sampler->summary.nr_whole += stats[cpu].whole;
		sampler->summary.lost += stats[cpu].lost;
	}
	sampler->summary.nr_weightless = sampler->unwinder.skel->bss->nr_weightless;
	return NULL;
}

/* Each new thread starts a whole period, so the event's own count may be far above the samples'. */
static void read_coverage(struct sampler *sampler)
{
	const struct evsel *evsel = sampler->evlist.evsels.v[0];
	const struct perf_event_attr *attr = &evsel->attr;
	struct profile_summary *summary = &sampler->summary;

	summary->is_clock = evsel__is_clock(evsel);
	/* A clock also counts the time that it is told not to sample, and that of an idle CPU. */
	if (summary->is_clock &&
	    (attr->exclude_user || attr->exclude_kernel || !sampler->follows_tasks))
		return;
	if (!summary->weighs_periods) {
		summary->period = evsel__clock_period_ns(evsel) ?: attr->sample_period;
		summary->nr_events = summary->samples * summary->period;
	}
	summary->nr_occurred = evsel__read_count(evsel);
}

/* A new collection has only the stacks that can still be counted. */
static void renew_collection(struct sampler *sampler)
{
	struct collection old = sampler->collection;

	namer__end_round(&sampler->namer);
	collection__init(&sampler->collection, &sampler->namer);
	for (struct known_stack *known = sampler->known; known; known = known->hh.next)
		known->node = collection__copy(&sampler->collection, &old, known->node);
	collection__release(&old);
}

struct error *sampler__take(struct sampler *sampler, bool last, struct report *report)
{
	TRY(end_epoch(sampler, last));
	if (last) {
		evlist__check_cpus(&sampler->evlist);
		escapes__warn(&sampler->escapes, sampler->summary.lost_mappings);
	}
	tree__shrink(&sampler->collection.tree);
	id_map__release(&sampler->collection.by_frame);
	collection__report(&sampler->collection, report);
	tree__shrink(&report->tree);
	report->nr_samples = sampler->nr_samples;
	sampler->nr_samples = 0;
	if (sampler->summary.weighs_periods)
		report->unit = UNIT_EVENTS;
	if (sampler->opts.off_cpu) {
		report->unit = UNIT_MICROSECONDS;
		array__for_each(node, &report->tree.nodes)
			node->self = (node->self + NSEC_PER_USEC / 2) / NSEC_PER_USEC;
	}
	if (sampler->opts.with_addresses)
		binaries__keep_for_perf(&sampler->unwinder.binaries, report);
	renew_collection(sampler);
	if (last)
		TRY(read_totals(sampler));
	if (last && !sampler->opts.probes && !sampler->opts.off_cpu)
		read_coverage(sampler);
	return NULL;
}
