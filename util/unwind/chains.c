// SPDX-License-Identifier: GPL-2.0-only
/*
 * With --call-graph bpf, the kernel makes a sample with only kernel frames, and at the same hit a
 * BPF program sends the user stack through another ring. The two are paired by thread and time.
 * That is safe because the thread runs none of its own code in between. Where a lost stack could
 * let a neighbouring one take its place, the sample gets no user frames.
 */
#include "unwind/chains.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/log.h"
#include "event/clock-converter.h"
#include "unwind/chain-store.h"
#include "unwind/unwinder.h"

#define MIN_RING_SIZE (32U << 20)
/* How long a thread may be kept off its CPU between a sample and its stack. */
#define MAX_WAIT_NS (500 * NSEC_PER_MSEC)
/* How long a record that is being written may hold back those behind it. */
#define MAX_STALL_NS (5 * NSEC_PER_SEC)
#define RETRY_US 50
#define KEEP_GAPS_NS (10 * NSEC_PER_SEC)

/* A time in which a thread lost stacks. */
struct loss_span {
	u64 start_ns, end_ns;
};

DEFINE_ARRAY(loss_spans, struct loss_span);

struct chains {
	struct unwinder unwinder;
	ARRAY(int) carriers;

	struct chain_store store;
	u64 received_ns; /* the stacks up to this time have come */
	u64 stalled_ns;  /* since when received_ns has stood still; or 0 */
	u64 wanted_ns, round_ns;
	ARRAY(u64) joined;
	u64 nr_whole, nr_cut, nr_missing;
	struct loss_spans gaps[STACK_LOSS_SLOTS]; /* oldest first */
};

static void on_stack(const struct stack_record *record, bool is_replayed __maybe_unused, void *arg)
{
	struct chains *chains = arg;

	if (record->tid)
		chain_store__add(&chains->store, record);
}

static void receive(struct chains *chains)
{
	u64 received_ns;

	chains->wanted_ns = clock__now_ns(CLOCK_MONOTONIC);
	received_ns = stack_rings__receive(&chains->unwinder.rings, chains->wanted_ns);
	if (received_ns > chains->received_ns) {
		chains->received_ns = received_ns;
		chains->stalled_ns = 0;
	} else if (!chains->stalled_ns) {
		chains->stalled_ns = chains->wanted_ns;
	}
}

static void take_loss(struct chains *chains, struct stack_loss *loss, struct loss_spans *gaps)
{
	u64 start_ns = __atomic_exchange_n(&loss->first_ns, 0, __ATOMIC_SEQ_CST);
	u64 end_ns = __atomic_load_n(&loss->last_ns, __ATOMIC_SEQ_CST);
	size_t nr_kept = 0;

	array__for_each(gap, gaps) {
		if (gap->end_ns + KEEP_GAPS_NS > chains->round_ns)
			gaps->v[nr_kept++] = *gap;
	}
	gaps->nr = nr_kept;
	array__add(gaps, (struct loss_span){ start_ns, max(start_ns, end_ns) });
}

static bool has_gap(struct chains *chains, u32 tid, u64 from_ns, u64 to_ns)
{
	struct stack_loss *loss = &chains->unwinder.programs.losses[tid % STACK_LOSS_SLOTS];
	struct loss_spans *gaps = &chains->gaps[tid % STACK_LOSS_SLOTS];

	if (__atomic_load_n(&loss->first_ns, __ATOMIC_ACQUIRE))
		take_loss(chains, loss, gaps);
	for (size_t i = gaps->nr; i-- && gaps->v[i].end_ns >= from_ns;) {
		if (gaps->v[i].start_ns <= to_ns)
			return true;
	}
	return false;
}

static struct chain *find_chain(struct chains *chains, const struct sample *sample, bool after)
{
	u64 time_ns = sample->time_ns;

	for (unsigned int tries = 0;; tries++) {
		struct chain *chain =
			chain_store__find(&chains->store, sample->tid, time_ns, after);

		/* A stack that is nearer to the sample may still be held back in another ring. */
		if (after ? chain && (chains->unwinder.rings.nr == 1 ||
				      chains->received_ns >= chain->time_ns) :
			    chains->received_ns >= time_ns) {
			bool is_sure =
				chain && !has_gap(chains, sample->tid, min(chain->time_ns, time_ns),
						  max(chain->time_ns, time_ns));

			return is_sure ? chain : NULL;
		}
		/*
		 * An old sample is no reason to give up by itself, since we may be the ones who are
		 * late. We give up when the thread has lost a stack, or when much newer stacks have
		 * arrived.
		 */
		if (after && !chain && tries &&
		    (has_gap(chains, sample->tid, time_ns, UINT64_MAX) ||
		     chains->received_ns > time_ns + MAX_WAIT_NS))
			return NULL;
		if (tries && chains->stalled_ns &&
		    chains->wanted_ns > chains->stalled_ns + MAX_STALL_NS)
			return NULL;
		if (tries)
			usleep(RETRY_US);
		receive(chains);
	}
}

/* Whether the stacks for EVSEL have later times than its samples. */
static bool comes_after(const struct chains *chains, const struct evsel *evsel)
{
	return evsel__is_bpf_output(evsel) || (evsel->attr.type != PERF_TYPE_TRACEPOINT &&
					       *chains->unwinder.programs.samples_come_first);
}

void chains__complete(struct chains *chains, const struct evsel *evsel, struct sample *sample)
{
	struct chain *chain;

	/* The idle task, and tasks outside our PID namespace or at the end of their exit. */
	if ((s32)sample->tid <= 0)
		return;
	chain = find_chain(chains, sample, comes_after(chains, evsel));
	if (!chain || chain->used_by == evsel) {
		chains->nr_missing++;
		return;
	}
	chain->used_by = evsel;
	chains->nr_cut += chain->is_cut;
	chains->nr_whole += !chain->is_cut;
	chains->joined.nr = 0;
	for (u64 i = 0; i < sample->nr_chain; i++) {
		array__add(&chains->joined, sample->chain[i]);
		if (i == 1 && chain->kernel_caller && sample->chain[0] == (u64)PERF_CONTEXT_KERNEL)
			array__add(&chains->joined, chain->kernel_caller);
	}
	if (chain->nr_frames)
		array__add(&chains->joined, PERF_CONTEXT_USER);
	for (u32 i = 0; i < chain->nr_frames; i++)
		array__add(&chains->joined, chain->frames[i]);
	sample->chain = chains->joined.v;
	sample->nr_chain = chains->joined.nr;
}

void chains__begin_round(struct chains *chains)
{
	chains->round_ns = clock__now_ns(CLOCK_MONOTONIC);
	machine__feed(chains->unwinder.machine);
	receive(chains);
}

void chains__end_round(struct chains *chains, bool names_are_needed)
{
	struct machine *machine = chains->unwinder.machine;

	chain_store__trim(&chains->store, chains->round_ns);
	if (names_are_needed)
		table_maps__sweep(&chains->unwinder.maps, &machine->spaces);
	else
		machine__tidy(machine);
}

int chains__poll_fd(const struct chains *chains)
{
	return stack_rings__poll_fd(&chains->unwinder.rings);
}

void chains__print_summary(const struct chains *chains)
{
	pr_info("user stacks: %" PRIu64 " whole, %" PRIu64 " cut", chains->nr_whole,
		chains->nr_cut);
	if (chains->nr_missing)
		pr_warning("%" PRIu64 " samples have no user stack, as it was lost or never taken",
			   chains->nr_missing);
}

/* The program that takes the stack for EVSEL's samples. */
static enum stack_program program_for(const struct evsel *evsel, const struct tail_slot *slot)
{
	bool is_probe = slot && slot->is_probe;

	if (evsel__is_bpf_output(evsel))
		return is_probe ? CHAIN_AFTER_PROBE : CHAIN_AFTER_TRACEPOINT;
	if (evsel->attr.type != PERF_TYPE_TRACEPOINT)
		return CHAIN_AT_SAMPLE;
	return is_probe ? CHAIN_AT_PROBE : CHAIN_AT_TRACEPOINT;
}

/*
 * A program on a tracepoint belongs to the tracepoint, and the kernel detaches it when any
 * inherited copy of its descriptor is freed. So it gets a carrier: a descriptor that nothing
 * inherits.
 */
static struct error *carry(struct chains *chains, const struct evsel *evsel)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_TRACEPOINT,
					.config = evsel->attr.config,
					.disabled = 1 };
	__autoclose int fd = sys_perf_event_open(&attr, 0, -1, -1, 0);
	const int *prog_fds = chains->unwinder.programs.prog_fds;
	const int kinds[] = { prog_fds[CHAIN_AT_TRACEPOINT], prog_fds[CHAIN_AT_PROBE] };

	/* Only the kernel's refusal tells a probe that someone has defined from a tracepoint. */
	for (size_t i = 0; fd >= 0 && i < ARRAY_SIZE(kinds); i++) {
		if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, kinds[i]) == 0 || errno == EEXIST) {
			array__add(&chains->carriers, take_fd(&fd));
			return NULL;
		}
	}
	return error__errno("cannot unwind at '%s'", evsel->name);
}

static bool needs_carrier(const struct evsel *evsel, const struct tail_slot *slot)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT && !slot;
}

static struct error *attach(struct chains *chains, struct evsel *evsel,
			    const struct tail_slot *slot)
{
	int prog_fd = chains->unwinder.programs.prog_fds[program_for(evsel, slot)];

	if (slot)
		return tail_slot__fill(slot, prog_fd);
	if (needs_carrier(evsel, slot))
		return carry(chains, evsel);
	evsel->prog_fd = prog_fd;
	return NULL;
}

static struct error *load(struct chains *chains, struct machine *machine,
			  const struct evsel_list *evsels, const struct tail_slots *slots,
			  const struct target *target)
{
	struct stack_programs_opts opts = {
		.ring_size = MIN_RING_SIZE,
		.want_addresses = true,
		.tasks_only = target->kind != TARGET_CPUS,
	};

	plan_stack_rings(&opts, evsels);
	array__for_each(evsel, evsels) {
		const struct tail_slot *slot = tail_slots__find(slots, *evsel);

		opts.wanted[program_for(*evsel, slot)] = true;
		opts.wanted[CHAIN_AT_PROBE] |= needs_carrier(*evsel, slot);
	}
	return unwinder__open(&chains->unwinder, machine, &opts, on_stack, chains);
}

static struct error *choose_events(const struct evlist *evlist, const struct tail_slots *slots,
				   struct evsel_list *chosen)
{
	array__for_each(item, &evlist->evsels) {
		struct evsel *evsel = *item;

		if (!evsel__unwinds_in_bpf(evsel) || evsel->reach == EVSEL_UNOPENED)
			continue;
		if (evsel->attr.write_backward)
			return error__new(EINVAL, "--call-graph bpf does not work with overwrite");
		/* Nothing of ours runs when a program writes its own output. */
		if (evsel__is_bpf_output(evsel) && !tail_slots__find(slots, evsel))
			evsel->attr.exclude_callchain_user = 0;
		else
			array__add(chosen, evsel);
	}
	for (size_t i = 0; chosen->nr && i < evlist->evsels.nr; i++) {
		struct perf_event_attr *attr = &evlist->evsels.v[i]->attr;

		if (!attr->use_clockid)
			attr->clockid = CLOCK_MONOTONIC;
		attr->use_clockid = 1;
		if (event_clock(attr->clockid) != CLOCK_MONOTONIC)
			return error__new(
				EINVAL,
				"--call-graph bpf does not work with the clock monotonic_raw");
	}
	return NULL;
}

void chains__delete(struct chains *chains)
{
	if (!chains)
		return;
	array__for_each(fd, &chains->carriers)
		close(*fd);
	array__release(&chains->carriers);
	unwinder__release(&chains->unwinder);
	chain_store__release(&chains->store);
	for (size_t i = 0; i < STACK_LOSS_SLOTS; i++)
		array__release(&chains->gaps[i]);
	array__release(&chains->joined);
	free(chains);
}

DEFINE_CLEANUP(chains__delete, struct chains)

void chains__prepare(struct chains *chains, const struct target *target)
{
	unwinder__prepare(&chains->unwinder, target);
}

struct error *chains__open(struct evlist *evlist, const struct tail_slots *slots,
			   const struct target *target, struct machine *machine,
			   struct chains **out)
{
	__cleanup(chains__deletep) struct chains *chains = NULL;
	__autoarray struct evsel_list chosen = { 0 };

	*out = NULL;
	TRY(choose_events(evlist, slots, &chosen));
	if (!chosen.nr)
		return NULL;
	chains = xzalloc(sizeof(*chains));
	TRY(load(chains, machine, &chosen, slots, target));
	array__for_each(evsel, &chosen)
		TRY(attach(chains, *evsel, tail_slots__find(slots, *evsel)));
	*out = take_ptr(chains);
	return NULL;
}
