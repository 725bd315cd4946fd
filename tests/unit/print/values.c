// SPDX-License-Identifier: GPL-2.0-only
#include <json.h>
#include <stdio.h>

#include "../lib/harness.h"
#include "base/btf.h"
#include "base/text.h"
#include "print/btf-value.h"
#include "print/histogram.h"
#include "print/text.h"
#include "run/order.h"

DEFINE_CLEANUP(json_object_put, struct json_object)

TEST(numbers_are_written_as_printf_would)
{
	for (int round = 0; round < 5000; round++) {
		u64 value = round ? random__u64() >> random__below(64) : 1ULL << 63;
		STRBUF(expected);
		STRBUF(actual);

		print__u64(&actual, value);
		print__s64(&actual, (s64)-value);
		print__hex(&actual, value);
		print__padded(&actual, value, 6, '0');
		strbuf__addf(&expected, "%llu%lld0x%llx%06llu", (unsigned long long)value,
			     (long long)-value, (unsigned long long)value,
			     (unsigned long long)value);
		REQUIRE(EXPECT_STR(actual.data, expected.data));
	}
}

TEST(any_bytes_become_safe_text_and_valid_json)
{
	for (int round = 0; round < 5000; round++) {
		__autofree char *text = random__text(round % 2 ? NULL : "a\"\\\n\001\177", 12);
		__cleanup(json_object_putp) struct json_object *parsed = NULL;
		__autofree char *escaped = NULL;
		STRBUF(plain);
		STRBUF(json);

		print__string(&plain, text, SIZE_MAX, false);
		print__string(&json, text, SIZE_MAX, true);
		test__context("%s", plain.data);
		escaped = text__escape(plain.data);
		REQUIRE(EXPECT_STR(escaped, plain.data));
		parsed = json_tokener_parse(json.data);
		REQUIRE(EXPECT(parsed));
		if (round % 2 == 0)
			REQUIRE(EXPECT_STR(json_object_get_string(parsed), text));
	}
}

TEST(a_long_gap_in_a_histogram_is_folded)
{
	const struct histogram histogram = { .counts = { [1] = 40, [64] = 1 } };
	STRBUF(out);

	print__histogram(&out, &histogram, false);
	EXPECT_STR(out.data,
		   "\n    [1]                   40 |########################################"
		   "\n    ..."
		   "\n    [8E, 16E)              1 |#");
}

TEST(copies_are_added_up_beyond_the_width_of_their_type)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	const u8 copies[] = { 200, 0, 100, 0, 7, 0 };
	const struct btf_value value = { btf, btf__add_int(btf, "u8", 1, 0), copies, 1, 3, 2 };
	STRBUF(out);

	btf_value__print(&value, &(struct btf_printer){ .out = &out });
	EXPECT_STR(out.data, "307");
}

static void add_random_type(struct btf *btf, int nr_types)
{
	int other = 1 + (int)random__below(nr_types);

	switch (random__below(5)) {
	case 0:
		btf__add_array(btf, 1, other, random__below(4));
		break;
	case 1:
		btf__add_typedef(btf, "t", other);
		break;
	case 2:
		btf__add_enum(btf, "e", 1U << random__below(4));
		btf__add_enum_value(btf, "ZERO", 0);
		break;
	case 3:
		btf__add_int(btf, "char", 1U << random__below(5), BTF_INT_SIGNED);
		break;
	default:
		btf__add_struct(btf, "s", random__below(32));
		for (u64 nr = random__below(4); nr; nr--)
			btf__add_field(btf, random__below(4) ? "m" : "",
				       1 + (int)random__below(nr_types), 8 * random__below(24),
				       random__below(3) ? 0 : random__below(70));
	}
}

TEST(types_that_lie_or_contain_themselves_still_give_valid_json)
{
	const int nr_types = 8;

	for (int round = 0; round < 3000; round++) {
		__cleanup(btf__freep) struct btf *btf = btf__new_empty();
		__cleanup(json_object_putp) struct json_object *parsed = NULL;
		struct json_tokener *tokener = json_tokener_new_ex(100);
		size_t size = 1 + random__below(32);
		__autofree u8 *data = xmalloc(size);
		STRBUF(out);

		for (size_t i = 0; i < size; i++)
			data[i] = random__u64();
		btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
		for (int i = 1; i < nr_types; i++)
			add_random_type(btf, nr_types);
		strbuf__addch(&out, '[');
		btf_value__print(&(struct btf_value){ btf, nr_types, data, size, 1, 0 },
				 &(struct btf_printer){ .out = &out, .json = true });
		strbuf__addch(&out, ']');
		test__context("%.200s", out.data);
		parsed = json_tokener_parse_ex(tokener, out.data, (int)out.len);
		json_tokener_free(tokener);
		REQUIRE(EXPECT(parsed));
	}
}

struct timed_record {
	struct perf_event_header header;
	u64 time_ns;
};

struct seen {
	u64 nr, last_ns;
	bool went_back;
};

static void see(const struct perf_event_header *record, const struct evsel *evsel __maybe_unused,
		void *arg)
{
	u64 time_ns = ((const struct timed_record *)record)->time_ns;
	struct seen *seen = arg;

	seen->went_back |= time_ns < seen->last_ns;
	seen->last_ns = time_ns;
	seen->nr++;
}

/* The rings are read one after another, while all of them go on being written. */
TEST(records_of_rings_read_in_turn_come_out_in_order)
{
	ARRAY(u64) rings[4] = { 0 };
	struct order order = { 0 };
	struct seen seen = { 0 };
	u64 now = 0;

	for (int pass = 0; pass <= 500; pass++) {
		for (size_t i = 0; i < ARRAY_SIZE(rings); i++) {
			for (u64 nr = pass < 500 ? random__below(5) : 0; nr; nr--)
				array__add(&rings[random__below(ARRAY_SIZE(rings))], ++now);
			array__for_each(time_ns, &rings[i]) {
				struct timed_record record = { { 0, 0, sizeof(record) }, *time_ns };

				order__add(&order, &record.header, NULL, *time_ns);
			}
			array__release(&rings[i]);
		}
		order__flush(&order, false, see, &seen);
	}
	order__flush(&order, false, see, &seen);
	EXPECT(!seen.went_back);
	EXPECT_EQ(seen.nr, now);
	order__release(&order);
}

TEST(a_union_that_holds_itself_is_printed_to_an_end)
{
	__cleanup(btf__freep) struct btf *btf = btf__new_empty();
	int id = btf__add_union(btf, "u", 1);
	STRBUF(out);

	EXPECT_EQ(btf__add_field(btf, "a", id, 0, 0), 0);
	EXPECT_EQ(btf__add_field(btf, "b", id, 0, 0), 0);
	btf_value__print(&(struct btf_value){ .btf = btf, .type_id = id, .data = "x", .size = 1 },
			 &(struct btf_printer){ .out = &out });
	EXPECT(out.len < 100000);
	EXPECT(text__ends_with(out.data, " b=78}"));
}
