/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_PMU_H
#define PERF_BPF_EVENT_PMU_H

/* Performance monitoring units, as sysfs describes them. */

#include <linux/perf_event.h>

#include "base/text.h"
#include "kernel/cpus.h"

#define PMU_DIR "/sys/bus/event_source/devices"

/* False if there is no such PMU. */
bool pmu__type(const char *pmu, u32 *type);
/* False unless the PMU is for one kind of core of a hybrid CPU. Defers a failure. */
bool pmu__read_cpus(const char *pmu, struct cpu_list *cpus);
bool pmu__has_event(const char *pmu, const char *event);
/* Appends the names of the PMUs that list EVENT. */
void pmu__find_by_event(const char *event, struct strlist *found);
/* Appends PMU/EVENT/ for every event that sysfs lists. */
void pmu__list_events(struct strlist *names);
/* The PMU's name, for the caller to free; or NULL. */
char *pmu__find_by_type(u32 type);
/* KEY is a field of the PMU's format, one of its events, or config, config1 or config2. */
struct error *pmu__set_term(const char *pmu, const char *key, const char *value,
			    struct perf_event_attr *attr);

#endif
