// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel sends no notice when it ends a CPU's events, as it does even in a failed attempt to
 * take that CPU offline. But it also dissolves their groups. So each CPU has a canary: a group of
 * two disabled events, whose size can be read without disturbing that CPU.
 *
 * A CPU can also come and go between two checks. Its count of soft interrupts shows that.
 */
#include "event/hotplug.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/strbuf.h"
#include "kernel/perf-event.h"
#include "kernel/privilege.h"

/* A check takes a microsecond or two for each CPU, so a large machine gets fewer. */
#define MIN_CHECK_MS 50U
#define CHECK_MS_PER_CPU 1U

static bool has_events(const struct watched_cpu *watched)
{
	return watched->canary[1] >= 0;
}

static void close_canary(struct watched_cpu *watched)
{
	closep(&watched->canary[1]);
	closep(&watched->canary[0]);
}

static struct error *open_canary(struct watched_cpu *watched)
{
	struct perf_event_attr attr = {
		DUMMY_EVENT_ATTR,
		.read_format = PERF_FORMAT_GROUP,
	};

	for (size_t i = 0; i < ARRAY_SIZE(watched->canary); i++) {
		watched->canary[i] =
			sys_perf_event_open(&attr, -1, watched->cpu, watched->canary[0], 0);
		if (watched->canary[i] < 0)
			return privilege__explain(
				error__errno("cannot open perf events on CPU %d", watched->cpu),
				PRIVILEGE_PERF_EVENTS);
	}
	return NULL;
}

static bool canary_has_died(const struct watched_cpu *watched)
{
	struct {
		u64 nr, counts[2];
	} group;

	if (read(watched->canary[1], &group, sizeof(group)) > 0)
		return group.nr < ARRAY_SIZE(watched->canary);
	error__defer(error__errno("cannot tell whether CPU %d has been offline", watched->cpu));
	return false;
}

struct watched_cpu *hotplug__add(struct hotplug *hotplug, int cpu)
{
	array__add(&hotplug->cpus, (struct watched_cpu){ .cpu = cpu, .canary = { -1, -1 } });
	return &hotplug->cpus.v[hotplug->cpus.nr - 1];
}

struct error *hotplug__start(struct hotplug *hotplug, const struct cpu_list *online)
{
	__autofree u64 *softirqs = NULL;

	hotplug->checked_ns = clock__now_ns(CLOCK_MONOTONIC);
	array__for_each(watched, &hotplug->cpus) {
		if (cpu_list__find(online, watched->cpu) >= 0) {
			TRY(open_canary(watched));
			continue;
		}
		softirqs = softirqs ?: cpus__count_softirqs();
		watched->softirqs = softirqs[watched->cpu];
	}
	return NULL;
}

static void reopen(const struct hotplug *hotplug, struct watched_cpu *watched)
{
	struct error *err = open_canary(watched) ?: hotplug->reopen(watched->cpu, hotplug->arg);

	error__delete(take_ptr(watched->failure));
	if (!err)
		return;
	close_canary(watched);
	if (err->code == ENODEV)
		error__delete(err);
	else
		watched->failure = err;
}

/*
 * A gap is a time in which a CPU ran without events. This closes those of one kind of CPU, either
 * with events now or without, and prints one warning for them.
 */
static void report(struct hotplug *hotplug, bool with_events, const char *what)
{
	struct error *failure = NULL;
	u64 longest_ns = 0;
	STRBUF(names);

	array__for_each(watched, &hotplug->cpus) {
		if (!watched->has_gap || has_events(watched) != with_events)
			continue;
		if (!watched->is_quiet) {
			strbuf__addf(&names, "%s%d", names.len ? "," : "", watched->cpu);
			longest_ns = max(longest_ns, watched->gap_ns);
			failure = failure ?: take_ptr(watched->failure);
		}
		watched->has_gap = false;
		watched->gap_ns = 0;
	}
	if (!names.len)
		return;
	hotplug->has_warned = true;
	pr_warning("CPU %s %s; up to %" PRIu64 " ms of its samples and task names are missing",
		   names.data, what, (u64)(longest_ns / NSEC_PER_MSEC + 1));
	error__warn(failure);
}

static void look(struct hotplug *hotplug)
{
	u64 before_ns = hotplug->checked_ns;
	__autoarray struct cpu_list online = { 0 };
	__autofree u64 *softirqs = NULL;

	hotplug->checked_ns = clock__now_ns(CLOCK_MONOTONIC);
	array__for_each(watched, &hotplug->cpus) {
		bool had_events = has_events(watched), is_online;

		if (had_events && !canary_has_died(watched))
			continue;
		if (!softirqs) {
			softirqs = cpus__count_softirqs();
			error__delete(cpu_list__online(&online));
		}
		is_online = cpu_list__find(&online, watched->cpu) >= 0;
		if (!had_events && !is_online && watched->softirqs == softirqs[watched->cpu])
			continue;
		watched->softirqs = softirqs[watched->cpu];
		close_canary(watched);
		if (is_online && !watched->is_out_of_reach)
			reopen(hotplug, watched);
		watched->has_gap = true;
		watched->gap_ns += clock__now_ns(CLOCK_MONOTONIC) - before_ns;
	}
	report(hotplug, true, "came online, and is sampled from now on");
}

void hotplug__check(struct hotplug *hotplug)
{
	u64 every_ms = max((u64)MIN_CHECK_MS, (u64)hotplug->cpus.nr * CHECK_MS_PER_CPU);

	if (hotplug->cpus.nr &&
	    clock__now_ns(CLOCK_MONOTONIC) - hotplug->checked_ns >= every_ms * NSEC_PER_MSEC)
		look(hotplug);
}

void hotplug__finish(struct hotplug *hotplug)
{
	look(hotplug);
	report(hotplug, false, "was online for only a part of the run");
}

void hotplug__release(struct hotplug *hotplug)
{
	array__for_each(watched, &hotplug->cpus) {
		close_canary(watched);
		error__delete(watched->failure);
	}
	array__release(&hotplug->cpus);
}
