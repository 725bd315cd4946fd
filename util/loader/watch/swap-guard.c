// SPDX-License-Identifier: GPL-2.0-only
#include "loader/watch/swap-guard.h"

#define GUARDING_FIELDS (PERF_SAMPLE_READ | PERF_SAMPLE_TID)

static struct evsel *new_guard(void)
{
	struct evsel *guard = evsel__new("dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	guard->reach = EVSEL_INSTALLER;
	guard->attr.inherit = guard->attr.exclude_kernel = 1;
	guard->attr.sample_type |= GUARDING_FIELDS;
	return guard;
}

void swap_guard__add(struct evsel_list *evsels)
{
	array__for_each(evsel, evsels) {
		if ((*evsel)->is_uprobe && (*evsel)->reach == EVSEL_TARGET) {
			array__add(evsels, new_guard());
			return;
		}
	}
	/* Each of them, as any can be closed before the others. */
	array__for_each(evsel, evsels) {
		if ((*evsel)->reach == EVSEL_INSTALLER && (*evsel)->attr.inherit)
			(*evsel)->attr.sample_type |= GUARDING_FIELDS;
	}
}
