// SPDX-License-Identifier: GPL-2.0-only
#include "event/clock-converter.h"

#include "base/clock.h"
#include "base/log.h"

#define NR_READINGS 16

/* The coarse clocks stand still between two ticks, so their difference is exact. */
static u64 realtime_offset_ns(void)
{
	for (;;) {
		u64 monotonic_ns = clock__now_ns(CLOCK_MONOTONIC_COARSE);
		u64 real_ns = clock__now_ns(CLOCK_REALTIME_COARSE);

		if (clock__now_ns(CLOCK_MONOTONIC_COARSE) == monotonic_ns)
			return real_ns - monotonic_ns;
	}
}

/* Reads CLOCK between two readings of the monotonic one. The offset is up to *SLACK_NS larger. */
static u64 least_offset_ns(clockid_t clock, u64 *slack_ns)
{
	u64 before_ns = clock__now_ns(CLOCK_MONOTONIC);
	u64 time_ns = clock__now_ns(clock);
	u64 after_ns = clock__now_ns(CLOCK_MONOTONIC);

	*slack_ns = after_ns - before_ns;
	return time_ns - after_ns;
}

static bool is_offset(clockid_t clock, u64 offset_ns)
{
	u64 slack_ns, least_ns = least_offset_ns(clock, &slack_ns);

	return offset_ns - least_ns <= slack_ns;
}

static u64 measure_offset_ns(clockid_t clock)
{
	u64 best_ns = 0, best_slack_ns = UINT64_MAX, real_ns = realtime_offset_ns();

	if (clock == CLOCK_REALTIME)
		return real_ns;
	for (int i = 0; i < NR_READINGS; i++) {
		u64 slack_ns, least_ns = least_offset_ns(clock, &slack_ns);

		if (slack_ns < best_slack_ns) {
			best_ns = least_ns + slack_ns / 2;
			best_slack_ns = slack_ns;
		}
	}
	/* TAI is ahead by whole seconds, and boottime by nothing until the machine has slept. */
	if (clock == CLOCK_TAI)
		return real_ns +
		       (best_ns - real_ns + NSEC_PER_SEC / 2) / NSEC_PER_SEC * NSEC_PER_SEC;
	return best_ns + best_slack_ns <= 2 * best_slack_ns ? 0 : best_ns;
}

void clock_converter__init(struct clock_converter *converter, clockid_t clock)
{
	*converter = (struct clock_converter){ .clock = clock,
					       .checked_ns = clock__now_ns(CLOCK_MONOTONIC) };
	if (event_clock(clock) != clock)
		array__add(&converter->offsets,
			   (struct clock_offset){ 0, measure_offset_ns(clock) });
}

/* Nothing tells when a clock jumped, so that is taken to be right after the last check. */
static void check_offset(struct clock_converter *converter)
{
	u64 old_ns = converter->offsets.v[converter->offsets.nr - 1].offset_ns;
	u64 before_ns = converter->checked_ns, new_ns;

	converter->checked_ns = clock__now_ns(CLOCK_MONOTONIC);
	if (is_offset(converter->clock, old_ns))
		return;
	new_ns = measure_offset_ns(converter->clock);
	/* A smaller difference is the error of an earlier measurement. */
	if (llabs((s64)(new_ns - old_ns)) < (s64)NSEC_PER_USEC)
		return;
	array__add(&converter->offsets, (struct clock_offset){ before_ns + 1, new_ns });
	pr_warning(
		"the clock jumped by %+.6f s; the times of samples just before that may be off by that much",
		(double)(s64)(new_ns - old_ns) / NSEC_PER_SEC);
}

u64 clock_converter__convert(struct clock_converter *converter, u64 time_ns)
{
	const struct clock_offset *offset;

	if (!converter->offsets.nr)
		return time_ns;
	if (time_ns > converter->checked_ns)
		check_offset(converter);
	for (offset = &converter->offsets.v[converter->offsets.nr - 1]; offset->from_ns > time_ns;)
		offset--;
	return time_ns + offset->offset_ns;
}

void clock_converter__release(struct clock_converter *converter)
{
	array__release(&converter->offsets);
}
