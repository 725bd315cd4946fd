// SPDX-License-Identifier: GPL-2.0-only
#include "run/rate.h"
#include "../lib/harness.h"
#include "base/clock.h"
#include "run/cost.h"

static u64 add(struct rate *rate, u64 count, u64 time_ms)
{
	return rate__add(rate, count, time_ms * NSEC_PER_MSEC, time_ms * NSEC_PER_MSEC, 1000);
}

TEST(a_steady_rate_at_the_limit_passes)
{
	struct rate rate = { 0 };

	for (u64 ms = 0; ms < 10000; ms += RATE_TICK_MS)
		EXPECT_EQ(add(&rate, ms, ms), 0);
	EXPECT_EQ(add(&rate, 10001, 10000), 1001);
}

TEST(a_burst_is_not_scaled_up_and_not_watered_down)
{
	struct rate rate = { 0 };

	for (u64 ms = 0; ms <= 5000; ms += RATE_TICK_MS)
		add(&rate, 0, ms);
	EXPECT_EQ(add(&rate, 1000, 5050), 0);
	EXPECT_EQ(add(&rate, 1001, 5500), 2002);
}

TEST(a_late_reading_gives_the_average)
{
	struct rate rate = { 0 };

	add(&rate, 0, 0);
	EXPECT_EQ(add(&rate, 4000, 4000), 0);
	EXPECT_EQ(add(&rate, 12000, 8000), 2000);
}

static void expect_text(struct cost cost, u64 hits, u64 elapsed_ns, const char *expected)
{
	STRBUF(text);

	cost__describe(cost, hits, elapsed_ns, &text);
	EXPECT_STR(text.data, expected);
}

TEST(a_cost_has_two_digits)
{
	expect_text((struct cost){ 1234567890, 1234567890 }, 1000000, NSEC_PER_SEC,
		    "about 1.2 s (1.2 us a hit), 120% of one CPU");
	expect_text((struct cost){ 999, 999 }, 0, NSEC_PER_SEC,
		    "about 1 us, under 0.1% of one CPU");
	expect_text((struct cost){ 900000, 11000000 }, 1000, NSEC_PER_SEC,
		    "about 0.9 to 11 ms (0.9 to 11 us a hit), 0.09 to 1.1% of one CPU");
}
