// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>

#include "../lib/harness.h"
#include "base/near.h"
#include "base/text.h"

/* NAME with one letter dropped, doubled, changed, raised, or swapped with the next. */
static char *slip(const char *name)
{
	int at = random__below(strlen(name) - 1);
	const char *rest = name + at;

	switch (random__below(5)) {
	case 0:
		return xasprintf("%.*s%s", at, name, rest + 1);
	case 1:
		return xasprintf("%.*s%s", at + 1, name, rest);
	case 2:
		return xasprintf("%.*sz%s", at, name, rest + 1);
	case 3:
		return xasprintf("%.*s%c%s", at, name, toupper(rest[0]), rest + 1);
	default:
		return xasprintf("%.*s%c%c%s", at, name, rest[1], rest[0], rest + 2);
	}
}

TEST(any_one_slip_is_close)
{
	for (int i = 0; i < 2000; i++) {
		__autofree char *tail = random__text("abcde_", i & 1 ? 4 : 100);
		__autofree char *meant = xasprintf("fn%s", tail);
		__autofree char *typed = slip(meant);

		test__context("%s for %s", typed, meant);
		REQUIRE(EXPECT(near_names__is_close(typed, meant)));
	}
}

TEST(other_names_are_not_close)
{
	__autofree char *huge = xasprintf("%0*d", 5000, 0);

	EXPECT(!near_names__is_close("read", "open"));
	EXPECT(!near_names__is_close("vfs_write", "vfs_write_iter"));
	EXPECT(!near_names__is_close(huge, "0"));
	EXPECT(!near_names__is_close("0", huge));
}

TEST(the_hint_does_not_depend_on_the_order_of_offers)
{
	static const char *const names[] = { "vfs_write", "vfs_writev", "vfs_writes", "ufs_write",
					     "xfs_write", "nfs_write",  "vfs_read" };

	for (int i = 0; i < 200; i++) {
		__cleanup(error__deletep) struct error *err = NULL;
		NEAR_NAMES(near, "vfs_wrtie");

		for (int n = 0; n < 10; n++)
			near_names__offer(&near, random__pick(names));
		for (size_t n = 0; n < ARRAY_SIZE(names); n++)
			near_names__offer(&near, names[n]);
		err = near_names__hint(&near, error__new(ENOENT, "no such name"));
		REQUIRE(EXPECT_STR(err->hint,
				   "did you mean vfs_write, nfs_write, ufs_write, vfs_writes?"));
	}
}
