/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_PMU_H
#define PERF_BPF_EVENT_PMU_H

/* Performance monitoring units, as sysfs describes them. */

#include <linux/perf_event.h>

#include "base/error.h"

#define PMU_DIR "/sys/bus/event_source/devices"

/* False if there is no such PMU. */
bool pmu__type(const char *pmu, u32 *type);
/* The name of the first PMU that lists EVENT, for the caller to free; or NULL. */
char *pmu__find_by_event(const char *event);
/* KEY is a field of the PMU's format, one of its events, or config, config1 or config2. */
struct error *pmu__set_term(const char *pmu, const char *key, const char *value,
			    struct perf_event_attr *attr);

#endif
