// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/glob.h"

#include <fnmatch.h>

#include "../lib/harness.h"
#include "base/strbuf.h"

TEST(globs_agree_with_fnmatch)
{
	static const char *const pieces[] = { "a",    "b",    "*",     "*",  "?",
					      "[ab]", "[!a]", "[b-c]", "\\*" };

	for (int round = 0; round < 20000; round++) {
		__autofree char *text = random__text("aabc*", 6);
		struct glob glob;
		STRBUF(pattern);
		u64 state = 1;

		for (u64 left = random__below(6); left--;)
			strbuf__addstr(&pattern, random__pick(pieces));
		test__context("%s on %s", strbuf__str(&pattern), text);
		REQUIRE(EXPECT_OK(glob__compile(&glob, strbuf__str(&pattern))));
		for (const char *at = text; *at; at++)
			state = (state << 1 & glob.accepts[(u8)*at]) | (state & glob.stars);
		REQUIRE(EXPECT_EQ(!(state & glob.final),
				  fnmatch(strbuf__str(&pattern), text, 0) != 0));
	}
}
