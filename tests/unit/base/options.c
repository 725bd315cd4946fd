// SPDX-License-Identifier: GPL-2.0-only
#include "base/options.h"
#include "../lib/harness.h"
#include "base/strbuf.h"
#include "base/text.h"

struct parsed {
	struct strlist words; /* what the strings point into */
	bool all;
	unsigned int verbose;
	const char *output;
	struct strlist events;
	u64 count;
	char **rest;
};

static void parsed__release(struct parsed *parsed)
{
	strlist__release(&parsed->words);
	strlist__release(&parsed->events);
}

#define PARSED(name) __cleanup(parsed__release) struct parsed name = { 0 }

static struct error *parse(const char *line, struct parsed *out)
{
	const struct option_spec specs[] = {
		OPT_FLAG('a', "all-cpus", &out->all, ""),
		OPT_COUNT('v', "verbose", &out->verbose, ""),
		OPT_STRING('o', "output", &out->output, "FILE", ""),
		OPT_LIST('e', "event", &out->events, "EVENT", ""),
		OPT_U64(0, "count", &out->count, "N", ""),
		OPT_FLAG(0, "outstanding", &out->all, ""),
		OPT_FLAG(0, "outside", &out->all, ""),
		OPT_FLAG(0, "clear", &out->all, ""),
	};
	const struct option_table table = {
		.command = "try",
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.runs_command = true,
		.released = "all-cpus verbose output event clear count; outstanding",
	};

	strlist__add(&out->words, "try");
	strlist__split(&out->words, line, " ");
	array__add(&out->words, NULL);
	return options__parse(&table, out->words.nr - 1, out->words.v, &out->rest);
}

TEST(spelling_and_order_do_not_matter)
{
	static const char *const spellings[][4] = {
		{ "-a", "--all-cpus", "--all", "-a -a" },
		{ "-vv", "-v -v", "--verbose -v", "--verb --verbose" },
		{ "-o -x", "-o-x", "--output -x", "--output=-x" },
		{ "-e a -e b", "-ea -eb", "--event a --event=b", "-ea --event b" },
		{ "--count 16", "--count=0x10", "--count=1 --count=16", "--cou 016" },
	};

	for (int i = 0; i < 500; i++) {
		size_t first = random__below(5), step = 1 + random__below(4);
		STRBUF(line);
		PARSED(got);

		for (size_t n = 0; n < 5; n++)
			strbuf__addf(&line, "%s ", random__pick(spellings[(first + n * step) % 5]));
		strbuf__addstr(&line, i & 1 ? "-- ls -v" : "ls -v");
		test__context("%s", line.data);
		REQUIRE(EXPECT_OK(parse(line.data, &got)));
		REQUIRE(EXPECT(got.all) && EXPECT_EQ(got.verbose, 2) && EXPECT_EQ(got.count, 16));
		REQUIRE(EXPECT_STR(got.output, "-x") && EXPECT_EQ(got.events.nr, 2));
		REQUIRE(EXPECT_STR(got.events.v[0], "a") && EXPECT_STR(got.events.v[1], "b"));
		REQUIRE(EXPECT_STR(got.rest[0], "ls") && EXPECT_STR(got.rest[1], "-v") &&
			EXPECT_STR(got.rest[2], NULL));
	}
}

TEST(a_mistake_names_its_option)
{
	static const char *const cases[][2] = {
		{ "-aZ", "try has no option -Z" },
		{ "--ouptut=x", "did you mean --output?" },
		{ "-o", "option -o: a value must follow" },
		{ "--event", "option --event: a value must follow" },
		{ "--verbose=2", "option --verbose: it takes no value" },
		{ "--out", "option --output: a value must follow" },
		{ "--outs=1", "option --outstanding: it takes no value" },
		{ "--outsi=1", "option --outside: it takes no value" },
		{ "--c", "option --c is ambiguous: it can be --count, --clear" },
		{ "--count -1", "option --count: '-1' is not a whole number" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		PARSED(got);

		test__context("%s", cases[i][0]);
		EXPECT_ERROR(parse(cases[i][0], &got), cases[i][1]);
	}
}
