// SPDX-License-Identifier: GPL-2.0-only
#include "run/rate.h"

#include "base/clock.h"

/*
 * The rise is never scaled up from less than a second, so a short burst does not break the limit.
 * Between readings that are further apart, only the average is known.
 */
u64 rate__add(struct rate *rate, u64 count, u64 from_ns, u64 to_ns, u64 limit)
{
	double found = 0;

	for (size_t age = 1; age <= min(rate->nr, (size_t)RATE_NR_READINGS) && !found; age++) {
		const struct rate_reading *then =
			&rate->recent[(rate->nr - age) % RATE_NR_READINGS];
		double hits = (double)(count - min(count, then->count));
		double seconds = (double)max(to_ns - then->time_ns, (u64)1) / NSEC_PER_SEC;

		if (hits > (double)limit * max(seconds, 1.0))
			found = hits / seconds;
	}
	rate->recent[rate->nr++ % RATE_NR_READINGS] = (struct rate_reading){ from_ns, count };
	return (u64)found;
}
