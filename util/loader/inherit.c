// SPDX-License-Identifier: GPL-2.0-only
#include "loader/inherit.h"

struct evsel *inherit__new_guard(void)
{
	struct evsel *guard = evsel__new("dummy", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

	guard->reach = EVSEL_ARM_TARGET;
	guard->attr.inherit = guard->attr.exclude_kernel = 1;
	guard->attr.sample_type |= PERF_SAMPLE_READ | PERF_SAMPLE_TID;
	if (evsel__is_supported(guard))
		return guard;
	evsel__delete(guard);
	return NULL;
}
