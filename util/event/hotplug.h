/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_HOTPLUG_H
#define PERF_BPF_EVENT_HOTPLUG_H

/*
 * An event of a CPU, unlike one of a task, cannot be opened while that CPU is offline, and ends for
 * good when it goes offline. This notices when such events must be opened anew, and tells the user
 * for how long a CPU may have run without them.
 */

#include "kernel/cpus.h"

struct watched_cpu {
	int cpu;
	bool is_quiet;        /* no samples are taken on it, so a gap draws no warning */
	bool is_out_of_reach; /* it cannot be given events, so it only draws the warning */

	int canary[2]; /* -1 while it has no events */
	u64 softirqs;  /* while it has none: as of the last check */
	bool has_gap;
	u64 gap_ns;
	struct error *failure; /* of the last try to open them; or NULL */
};

/* A zeroed one watches nothing. */
struct hotplug {
	/* Closes the events that CPU had, and opens new ones. ENODEV means that it is offline. */
	struct error *(*reopen)(int cpu, void *arg);
	void *arg;

	ARRAY(struct watched_cpu) cpus;
	u64 checked_ns;
	bool has_warned;
};

struct watched_cpu *hotplug__add(struct hotplug *hotplug, int cpu);
/* Just before events are opened on the CPUs of ONLINE. */
struct error *hotplug__start(struct hotplug *hotplug, const struct cpu_list *online);
/* Call it often: it looks only when that is due. */
void hotplug__check(struct hotplug *hotplug);
/* Looks once more, and warns of the gaps that have not ended. */
void hotplug__finish(struct hotplug *hotplug);
void hotplug__release(struct hotplug *hotplug);

#endif
