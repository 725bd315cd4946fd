// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/demangle.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../lib/harness.h"
#include "base/clock.h"
#include "base/strbuf.h"
#include "base/text.h"

/* It has a parameter pack and 14 back-references, so it is demangled in a child. */
#define SUSPECT "_Z1fIJiEEvDpT_1aS2_S2_S2_S2_S2_S2_S2_S2_S2_S2_S2_S2_S2_"
#define SUSPECT_DEMANGLED "f<int>(int, a, a, a, a, a, a, a, a, a, a, a, a, a, a)"

/* The expansion of a pack in a type that doubles 35 times. */
static char *slow_name(void)
{
	STRBUF(name);

	strbuf__addstr(&name, "_Z1fDp1pIS_IiE");
	for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *id; id++)
		strbuf__addf(&name, "S_IS%c_S%c_E", *id, *id);
	strbuf__addch(&name, 'E');
	return strbuf__detach(&name);
}

TEST(a_suspect_name_is_demangled_and_leaves_no_child_or_handler)
{
	__autofree char *text = demangle(SUSPECT, true);
	struct sigaction action;

	EXPECT_STR(text, SUSPECT_DEMANGLED);
	EXPECT(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
	EXPECT(!sigaction(SIGPROF, NULL, &action) && action.sa_handler == SIG_DFL);
}

TEST(a_suspect_name_is_demangled_even_if_no_child_can_start)
{
	struct rlimit before;
	char *text;

	/* After this the heap need not grow, so only the child's stack will find no room. */
	free(demangle(SUSPECT, true));
	getrlimit(RLIMIT_AS, &before);
	REQUIRE(EXPECT(!setrlimit(RLIMIT_AS, &(struct rlimit){ 0, before.rlim_max })));
	text = demangle(SUSPECT, true);
	setrlimit(RLIMIT_AS, &before);
	EXPECT_STR(text, SUSPECT_DEMANGLED);
	free(text);
}

TEST(many_slow_names_take_little_time_and_do_no_lasting_harm)
{
	__autofree char *slow = slow_name();
	__autofree char *plain = NULL;
	__autofree char *text = NULL;
	u64 start_ms = clock__now_ms();

	/* Each would take 20 ms if all were tried. */
	for (int i = 0; i < 5000; i++)
		REQUIRE(EXPECT_STR(demangle(slow, true), NULL));
	EXPECT(clock__now_ms() - start_ms < 30000);
	plain = demangle("_ZN1a1bEi", true);
	EXPECT_STR(plain, "a::b(int)");
	while (!(text = demangle(SUSPECT, true)) && clock__now_ms() - start_ms < 60000)
		usleep(10000);
	EXPECT_STR(text, SUSPECT_DEMANGLED);
}
