// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"

#include "../lib/harness.h"
#include "base/thread.h"

static void *defer_text(void *text)
{
	error__defer(error__new(EIO, "%s", (char *)text));
	return NULL;
}

static void *run_alone(void *arg __maybe_unused)
{
	ERROR_SLOT(own);

	EXPECT_OK(error__take_deferred());
	return defer_text("another run's");
}

static void in_thread(void *(*fn)(void *), char *arg)
{
	pthread_t thread;

	REQUIRE(EXPECT(thread__start(&thread, fn, arg)));
	pthread_join(thread, NULL);
}

TEST(a_run_gets_the_first_error_of_its_own_threads_and_no_other)
{
	ERROR_SLOT(slot);

	in_thread(run_alone, NULL);
	in_thread(defer_text, "first");
	defer_text("second");
	in_thread(run_alone, NULL);
	EXPECT_ERROR(error__take_deferred(), "first");
	EXPECT_OK(error__take_deferred());
}
