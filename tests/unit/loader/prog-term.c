// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/prog-term.h"

#include "../lib/harness.h"

#define IMAGE(name) __cleanup(image__release) struct image name = { 0 }

static void add_program(struct image *image, const char *section, const char *function)
{
	array__add(&image->programs, (struct image_program){ .function = xstrdup(function),
							     .section = image->sections.nr,
							     .section_name = xstrdup(section) });
	strlist__add(&image->sections, section);
}

static struct error *apply(struct image *image, const char *key, const char *value)
{
	__autofree char *own_key = xstrdup(key), *own_value = xstrdup(value);

	return image__apply_prog_term(image, &(struct event_term){ own_key, own_value });
}

TEST(the_last_term_that_matches_a_program_decides)
{
	static const struct {
		const char *key;
		unsigned int matches; /* a bit for each program */
	} terms[] = { { "prog:*", 7 },   { "prog:a_*", 3 },        { "prog:*_y", 6 },
		      { "prog:a_x", 1 }, { "prog:'kprobe/*'", 5 }, { "prog:'*/f.isra.0'", 4 } };
	unsigned int off = 0;
	IMAGE(image);

	add_program(&image, "kprobe/f", "a_x");
	add_program(&image, "fentry/f", "a_y");
	add_program(&image, "kprobe/f.isra.0", "b_y");
	for (int round = 0; round < 2000; round++) {
		size_t i = random__below(ARRAY_SIZE(terms));
		bool is_off = random__below(2);

		test__context("%s", terms[i].key);
		REQUIRE(EXPECT_OK(apply(&image, terms[i].key, is_off ? "off" : "on")));
		off = is_off ? off | terms[i].matches : off & ~terms[i].matches;
		for (size_t at = 0; at < image.programs.nr; at++)
			REQUIRE(EXPECT_EQ(image.programs.v[at].is_off, off >> at & 1));
	}
}

TEST(a_new_place_keeps_the_options_and_the_kind)
{
	IMAGE(image);

	add_program(&image, "scope=all;uretprobe/a/b:f", "p");
	add_program(&image, "exec=a;f", "q");
	EXPECT_OK(apply(&image, "prog:p.attach", "/c/d:g"));
	EXPECT_STR(image.programs.v[0].section_name, "scope=all;uretprobe//c/d:g");
	EXPECT_ERROR(apply(&image, "prog:q.attach", "g"), "this is for libbpf's");
}

TEST(a_term_that_is_refused_changes_nothing)
{
	for (int round = 0; round < 20000; round++) {
		__autofree char *rest = random__text("p*'\"./[] ", 6);
		__autofree char *key = xasprintf("prog:%s", rest);
		__cleanup(error__deletep) struct error *err = NULL;
		IMAGE(image);

		add_program(&image, "kprobe/p", "p");
		err = apply(&image, key, "off");
		test__context("%s", key);
		REQUIRE(EXPECT_EQ(image.programs.v[0].is_off, !err));
	}
}
