// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/library-name.h"

#include "../lib/harness.h"
#include "base/text.h"

TEST(a_short_name_matches_its_own_library_only)
{
	static const struct {
		const char *name, *file;
		bool matches;
	} cases[] = {
		{ "z", "libz.so.1.2.13", true },           { "libz.so.1", "libz.so.1.2.13", true },
		{ "libz", "libz-a147dcb0.so.1", true },    { "libc", "libc-2.31.so", true },
		{ "libc", "ld-musl-x86_64.so.1", true },   { "libz", "libzstd.so.1", false },
		{ "libz", "libz-ng.so.2", false },         { "libz.so.1", "libz.so.12", false },
		{ "libc", "libc-client.so.2007e", false }, { "libz", "libz.a", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		test__context("%s for %s", cases[i].name, cases[i].file);
		EXPECT_EQ(library_name__matches(cases[i].name, cases[i].file), cases[i].matches);
	}
}

static char *random_version(const char *stem)
{
	int number = random__below(100);

	return random__below(2) ? xasprintf("lib%s.so.%d", stem, number) :
				  xasprintf("lib%s-%d.%d.so", stem, number, number);
}

TEST(files_are_versions_of_each_other_only_if_their_stems_are_equal)
{
	for (int i = 0; i < 2000; i++) {
		__autofree char *stem = random__text("xy_", 3), *other = random__text("xy_", 3);
		__autofree char *a = random_version(stem), *b = random_version(other);
		__autofree char *name = xasprintf("lib%s", stem);

		test__context("%s and %s", a, b);
		REQUIRE(EXPECT_EQ(library_name__is_version(a, b), streq(stem, other)));
		REQUIRE(EXPECT_EQ(library_name__matches(name, b), streq(stem, other)));
	}
}
