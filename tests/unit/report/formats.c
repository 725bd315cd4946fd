// SPDX-License-Identifier: GPL-2.0-only
/* What is written can be read back, and nothing that is read does harm. */
#include "report/formats.h"
#include "../lib/harness.h"
#include "base/decompress.h"
#include "base/text.h"

#define NR_ROUNDS 300

static struct report *random_report(void)
{
	struct report *report = report__new();

	for (u64 stacks = 1 + random__below(20); stacks--;) {
		u32 node = TREE_ROOT;

		for (u64 depth = 1 + random__below(5); depth--;) {
			__autofree char *text = random__text(random__below(2) ? "ab;" : NULL, 3);
			__autofree char *name = xasprintf("<%s>", text);

			node = report__child(report, node, name);
		}
		report->tree.nodes.v[node].self += 1 + (random__u64() >> (24 + random__below(40)));
	}
	return report;
}

static void write_as(const struct report *report, bool pprof, struct strbuf *out)
{
	__autofree char *data = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&data, &size);

	if (pprof)
		pprof__write(report, stream);
	else
		folded__write(report, NULL, stream);
	fclose(stream);
	if (pprof)
		EXPECT_OK(decompress(data, size, SIZE_MAX / 2, out));
	else
		strbuf__add(out, data, size);
}

static struct error *read_as(struct report *report, bool pprof, struct strbuf *content)
{
	return pprof ? pprof__read(report, content) : folded__read(report, content);
}

TEST(both_formats_keep_every_stack_and_count)
{
	for (int round = 0; round < NR_ROUNDS; round++) {
		__cleanup(report__deletep) struct report *report = random_report();
		__cleanup(report__deletep) struct report *copy = report__new();
		STRBUF(saved);
		STRBUF(before);
		STRBUF(after);

		write_as(report, round % 2, &saved);
		REQUIRE(EXPECT_OK(read_as(copy, round % 2, &saved)));
		write_as(report, false, &before);
		write_as(copy, false, &after);
		REQUIRE(EXPECT_STR(after.data, before.data));
		REQUIRE(EXPECT_EQ(report__total(copy), report__total(report)));
	}
}

TEST(a_damaged_file_is_refused_or_gives_a_sound_profile)
{
	int nr_refused = 0;

	for (int round = 0; round < 10 * NR_ROUNDS; round++) {
		__cleanup(report__deletep) struct report *report = random_report();
		__cleanup(report__deletep) struct report *copy = report__new();
		__cleanup(report__deletep) struct report *again = report__new();
		__cleanup(error__deletep) struct error *err = NULL;
		STRBUF(saved);
		STRBUF(folded);

		write_as(report, round % 2, &saved);
		saved.data[random__below(saved.len)] = (char)random__u64();
		if (!random__below(4))
			strbuf__truncate(&saved, random__below(saved.len));
		err = read_as(copy, round % 2, &saved);
		nr_refused += err != NULL;
		if (err)
			continue;
		write_as(copy, false, &folded);
		error__delete(folded__read(again, &folded));
		REQUIRE(EXPECT(report__total(again) <= report__total(copy)));
	}
	EXPECT(nr_refused > NR_ROUNDS);
}
