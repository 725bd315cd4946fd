// SPDX-License-Identifier: GPL-2.0-only
#include "run/options.h"
#include "../lib/harness.h"

#define OPTS(name) __cleanup(run_opts__release) struct run_opts name = { 0 }

TEST(filters_belong_to_every_event_of_the_option_before)
{
	OPTS(opts);

	EXPECT_OK(run_opts__parse_event(&opts, "a:a"));
	EXPECT_OK(run_opts__parse_event(&opts, "b:x,c.o"));
	EXPECT_OK(run_opts__parse_filter(&opts, "x || y"));
	EXPECT_OK(run_opts__parse_filter(&opts, "z"));
	EXPECT_OK(run_opts__parse_event(&opts, "d:d"));
	REQUIRE(EXPECT_EQ(opts.specs.nr, 4));
	EXPECT_STR(opts.specs.v[0].filter, NULL);
	EXPECT_STR(opts.specs.v[1].filter, "(x || y) && (z)");
	EXPECT_STR(opts.specs.v[2].filter, "(x || y) && (z)");
	EXPECT_STR(opts.specs.v[3].filter, NULL);
}

TEST(buffers_are_rounded_up_to_a_power_of_two)
{
	OPTS(opts);

	EXPECT_OK(run_opts__parse_ring_size(&opts, "3"));
	EXPECT_EQ(opts.ring_size, 4 * getpagesize());
	EXPECT_OK(run_opts__parse_ring_size(&opts, "5m"));
	EXPECT_EQ(opts.ring_size, 8 << 20);
	EXPECT_OK(run_opts__parse_ring_size(&opts, "1B"));
	EXPECT_EQ(opts.ring_size, getpagesize());
	EXPECT_ERROR(run_opts__parse_ring_size(&opts, "0"), "neither");
	EXPECT_ERROR(run_opts__parse_ring_size(&opts, "18446744073709551615"), "at most");
	EXPECT_ERROR(run_opts__parse_ring_size(&opts, "18446744073709551615G"), "neither");
}

TEST(the_case_of_m_tells_minutes_from_megabytes)
{
	OPTS(opts);

	EXPECT_OK(run_opts__parse_switch(&opts, "2m"));
	EXPECT_EQ(opts.switch_ms, 120000);
	EXPECT_EQ(opts.switch_size, 0);
	EXPECT_OK(run_opts__parse_switch(&opts, "3M"));
	EXPECT_EQ(opts.switch_ms, 120000);
	EXPECT_EQ(opts.switch_size, 3 << 20);
}

TEST(a_delay_of_zero_is_none)
{
	OPTS(opts);

	EXPECT_OK(run_opts__parse_delay(&opts, "0"));
	EXPECT(!opts.start_disabled);
	EXPECT_EQ(opts.toggles_ms.nr, 0);
	EXPECT_OK(run_opts__parse_delay(&opts, "5-10, 20-30"));
	EXPECT(opts.start_disabled);
	EXPECT_EQ(opts.toggles_ms.nr, 4);
	EXPECT_ERROR(run_opts__parse_delay(&opts, "5,10"), "rising ranges");
	EXPECT_ERROR(run_opts__parse_delay(&opts, "-2"), "rising ranges");
}
