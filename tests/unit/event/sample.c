// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "../lib/harness.h"
#include "event/sample.h"

#define OPTIONAL_FIELDS                                                                   \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |         \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | \
	 PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |      \
	 PERF_SAMPLE_DATA_SRC)

static u64 words[RECORD_MAX_SIZE / sizeof(u64)];

static struct sample random_sample(void)
{
	for (size_t i = 0; i < 32; i++)
		words[i] = random__u64();
	return (struct sample){
		.id = random__u64(),
		.ip = random__u64(),
		.pid = random__u64(),
		.tid = random__u64(),
		.time_ns = random__u64(),
		.cpu = random__u64(),
		.nr_chain = random__below(8),
		.chain = words,
		.raw_size = random__below(40),
		.raw = words + 1,
		.nr_branches = random__below(4),
		.branches = (const void *)(words + 2),
		.regs_abi = PERF_SAMPLE_REGS_ABI_64,
		.regs = words + 3,
		.stack_size = 8 * random__below(8),
		.stack = words + 4,
		.data_source = random__u64(),
	};
}

TEST(a_sample_survives_any_layout_and_no_shorter_one_parses)
{
	for (int round = 0; round < 3000; round++) {
		const struct perf_event_attr attr = {
			.sample_type = PERF_SAMPLE_IDENTIFIER | (random__u64() & OPTIONAL_FIELDS),
			.sample_regs_user = random__below(256),
		};
		struct sample made = random_sample(), parsed;
		struct perf_event_header *record;
		STRBUF(first);
		STRBUF(second);

		test__context("sample_type %#llx", attr.sample_type);
		REQUIRE(EXPECT(sample__build(&made, &attr, &first)));
		record = (void *)first.data;
		REQUIRE(EXPECT(sample__parse(&parsed, record, &attr)));
		REQUIRE(EXPECT_EQ(record__id(record), made.id));
		if (attr.sample_type & PERF_SAMPLE_DATA_SRC)
			REQUIRE(EXPECT_EQ(parsed.data_source, made.data_source));
		if (attr.sample_type & PERF_SAMPLE_RAW)
			REQUIRE(EXPECT(memcmp(parsed.raw, made.raw, made.raw_size) == 0));
		REQUIRE(EXPECT(sample__build(&parsed, &attr, &second)));
		REQUIRE(EXPECT_EQ(second.len, first.len));
		REQUIRE(EXPECT(memcmp(second.data, first.data, first.len) == 0));
		record->size -= sizeof(u64);
		REQUIRE(EXPECT(!sample__parse(&parsed, record, &attr)));
	}
}

TEST(a_sample_that_is_too_big_adds_nothing)
{
	const struct perf_event_attr attr = { .sample_type = PERF_SAMPLE_CALLCHAIN };
	struct sample sample = { .chain = words, .nr_chain = ARRAY_SIZE(words) - 1 };
	STRBUF(out);

	EXPECT(!sample__build(&sample, &attr, &out));
	EXPECT_EQ(out.len, 0);
	sample.nr_chain--;
	EXPECT(sample__build(&sample, &attr, &out));
	EXPECT_EQ(out.len, RECORD_MAX_SIZE);
}
