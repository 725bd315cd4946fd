// SPDX-License-Identifier: GPL-2.0-only
#include "run/max-rate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/thread.h"

static u64 read_hits(const struct rate_guard *guard, const struct watch *watch)
{
	return watch->hook ? hook__hits(watch->hook, guard->loader) :
			     evsel__read_count(watch->evsel);
}

static void detach_watch(struct watch *watch, u64 rate, u64 time_ns, struct hook_list *hooks)
{
	watch->is_detached = true;
	watch->excess_rate = rate;
	watch->detached_ns = time_ns;
	if (watch->hook)
		array__add(hooks, watch->hook);
	else
		evsel__retire(watch->evsel);
}

/* NR counts the watches that are detached, with those of HOOKS. */
static void finish_detaching(struct rate_guard *guard, const struct hook_list *hooks, size_t nr)
{
	if (hooks->nr)
		bpf_loader__detach(guard->loader, hooks, guard->evsels);
	__atomic_store_n(&guard->nr_detached, nr, __ATOMIC_RELEASE);
}

void rate_guard__detach(struct rate_guard *guard, const struct hook_list *hooks)
{
	u64 time_ns = clock__now_ns(CLOCK_MONOTONIC) - guard->start_ns;
	__autoarray struct hook_list attached = { 0 };
	size_t nr;

	pthread_mutex_lock(&guard->lock);
	nr = guard->nr_detached;
	array__for_each(watch, &guard->watches) {
		array__for_each(hook, hooks) {
			if (!watch->hook || !hook__stands_for(watch->hook, *hook) ||
			    watch->is_detached)
				continue;
			detach_watch(watch, 0, time_ns, &attached);
			guard->detached[nr++] = watch;
		}
	}
	finish_detaching(guard, &attached, nr);
	pthread_mutex_unlock(&guard->lock);
}

static void check(struct rate_guard *guard)
{
	__autoarray struct hook_list hooks = { 0 };
	size_t nr = guard->nr_detached;

	array__for_each(watch, &guard->watches) {
		u64 from_ns, to_ns, hits, rate;

		if (watch->is_detached)
			continue;
		from_ns = clock__now_ns(CLOCK_MONOTONIC);
		hits = read_hits(guard, watch);
		to_ns = clock__now_ns(CLOCK_MONOTONIC);
		rate = rate__add(&watch->rate, hits, from_ns, to_ns, guard->max_rate);
		if (!rate)
			continue;
		detach_watch(watch, rate, to_ns - guard->start_ns, &hooks);
		guard->detached[nr++] = watch;
	}
	finish_detaching(guard, &hooks, nr);
}

static void *keep_watch(void *arg)
{
	struct rate_guard *guard = arg;

	for (;;) {
		struct timespec due = clock__deadline(RATE_TICK_MS);

		if (sem_clockwait(&guard->stop, CLOCK_MONOTONIC, &due) == 0)
			return NULL;
		pthread_mutex_lock(&guard->lock);
		check(guard);
		pthread_mutex_unlock(&guard->lock);
	}
}

static bool is_watched(const struct rate_guard *guard, const struct evsel *evsel)
{
	array__for_each(watch, &guard->watches) {
		if (watch->evsel == evsel)
			return true;
	}
	return false;
}

/* For these events the kernel counts nanoseconds, so their count is not a number of hits. */
static bool counts_time(const struct evsel *evsel)
{
	return streq(evsel->tracepoint_system ?: "", "sched") &&
	       text__after(evsel->tracepoint_name, "sched_stat_");
}

static struct error *list_watches(struct rate_guard *guard)
{
	__autoarray struct hook_list hooks = { 0 };

	bpf_loader__list_hooks(guard->loader, &hooks);
	array__for_each(hook, &hooks)
		array__add(&guard->watches, (struct watch){ .name = hook__label(*hook),
							    .evsel = hook__event(*hook),
							    .hook = *hook });
	if (!guard->max_rate)
		return NULL;
	array__for_each(item, guard->evsels) {
		struct evsel *evsel = *item;

		if (evsel->leader && evsel->leader->attr.type == PERF_TYPE_TRACEPOINT)
			return error__hint(
				error__new(EINVAL,
					   "--max-rate could not detach '%s' without its group",
					   evsel->leader->name),
				"leave out the braces");
		if (evsel->attr.type != PERF_TYPE_TRACEPOINT || evsel->reach != EVSEL_TARGET ||
		    evsel->part_of || is_watched(guard, evsel))
			continue;
		if (counts_time(evsel))
			pr_warning(
				"--max-rate does not watch %s, whose count is a time; as a --probe it does",
				evsel->name);
		else
			array__add(&guard->watches,
				   (struct watch){ .name = evsel->name, .evsel = evsel });
	}
	if (guard->watches.nr)
		return NULL;
	return error__hint(
		error__new(EINVAL,
			   "--max-rate applies to probes and tracepoints, and there is none"),
		"-F and -c set the rate of other events");
}

struct error *rate_guard__start(struct rate_guard *guard, u64 max_rate, struct bpf_loader *loader,
				const struct evsel_list *evsels)
{
	*guard = (struct rate_guard){ .max_rate = max_rate, .loader = loader, .evsels = evsels };
	pthread_mutex_init(&guard->lock, NULL);
	TRY(list_watches(guard));
	guard->detached = xcalloc(guard->watches.nr, sizeof(const struct watch *));
	guard->start_ns = clock__now_ns(CLOCK_MONOTONIC);
	if (!max_rate)
		return NULL;
	array__for_each(watch, &guard->watches)
		rate__add(&watch->rate, 0, guard->start_ns, guard->start_ns, max_rate);
	sem_init(&guard->stop, 0, 0);
	guard->running = thread__start(&guard->thread, keep_watch, guard);
	return guard->running ? NULL : error__errno("cannot start the thread for --max-rate");
}

void rate_guard__report(struct rate_guard *guard)
{
	while (guard->nr_reported < __atomic_load_n(&guard->nr_detached, __ATOMIC_ACQUIRE)) {
		const struct watch *watch = guard->detached[guard->nr_reported++];

		if (!watch->excess_rate)
			continue;
		pr_warning("%s was detached after %.2f s, at %" PRIu64
			   " hits a second (--max-rate %" PRIu64 "); later hits are not counted",
			   watch->name, (double)watch->detached_ns / NSEC_PER_SEC,
			   watch->excess_rate, guard->max_rate);
	}
}

void rate_guard__stop(struct rate_guard *guard)
{
	if (!guard->running)
		return;
	sem_post(&guard->stop);
	pthread_join(guard->thread, NULL);
	guard->running = false;
	rate_guard__report(guard);
}

const struct watch *rate_guard__find_detached(const struct rate_guard *guard,
					      const struct evsel *evsel)
{
	for (size_t i = 0; i < guard->nr_detached; i++) {
		if (guard->detached[i]->evsel == evsel)
			return guard->detached[i];
	}
	return NULL;
}

void rate_guard__release(struct rate_guard *guard)
{
	rate_guard__stop(guard);
	free(take_ptr(guard->detached));
	array__release(&guard->watches);
}
