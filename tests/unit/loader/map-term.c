// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/map-term.h"

#include "../lib/harness.h"
#include "base/strbuf.h"

#define MAP_TERM(name) __cleanup(map_term__release) struct map_term name = { 0 }

TEST(an_index_list_covers_its_slots_and_no_others)
{
	for (int round = 0; round < 2000; round++) {
		u64 wanted = 0, covered = 0;
		char value[] = "0x10";
		MAP_TERM(parsed);
		STRBUF(key);

		strbuf__addstr(&key, "map:a.b.value[");
		for (u64 left = 1 + random__below(4); left--;) {
			unsigned int first = random__below(40), last = first + random__below(4);

			strbuf__addf(&key, random__below(2) ? "%u" : " 0x%x ", first);
			if (last > first)
				strbuf__addf(&key, "...%u", last);
			strbuf__addch(&key, left ? ',' : ']');
			wanted |= (2ULL << last) - (1ULL << first);
		}
		test__context("%s", key.data);
		REQUIRE(EXPECT_OK(
			map_term__parse(&parsed, &(struct event_term){ key.data, value })));
		for (u64 i = 0; i < 64; i++)
			covered |= (u64)map_term__covers(&parsed, i) << i;
		REQUIRE(EXPECT_EQ(covered, wanted) && EXPECT_STR(parsed.map, "a.b") &&
			EXPECT_EQ(parsed.value, 16));
	}
}

TEST(any_indices_give_an_error_or_ascending_ranges)
{
	for (int round = 0; round < 20000; round++) {
		__autofree char *rest = random__text("[]],..12 x-", 9);
		__autofree char *key = xasprintf("map:m.event[%s", rest);
		char value[] = "e";
		MAP_TERM(parsed);
		struct error *err = map_term__parse(&parsed, &(struct event_term){ key, value });

		test__context("%s", key);
		if (!err)
			REQUIRE(EXPECT(parsed.ranges.nr > 0));
		for (size_t i = 0; !err && i < parsed.ranges.nr; i++)
			REQUIRE(EXPECT(parsed.ranges.v[i].first <= parsed.ranges.v[i].last));
		error__delete(err);
	}
}
