// SPDX-License-Identifier: GPL-2.0-only
#include "base/log.h"
#include "base/options.h"
#include "builtin.h"
#include "selftest/selftest.h"
#include "selftest/workloads.h"

/* A new option does not go here: see struct option_table. */
static const char released_options[] = "dont-fork skip verbose workload";

static void choice__release(struct selftest_choice *choice)
{
	strlist__release(&choice->words);
	strlist__release(&choice->skipped);
}

static struct error *parse_skip(void *skipped, const char *text)
{
	strlist__split(skipped, text, ",");
	return NULL;
}

int cmd_test(int argc, char **argv)
{
	__cleanup(choice__release) struct selftest_choice choice = { 0 };
	const char *workload = NULL;
	unsigned int verbose = 0;
	bool dont_fork = false, list;
	const struct option_spec specs[] = {
		OPT_CALLBACK('s', "skip", &choice.skipped, "TESTS",
			     "skip these, separated by commas", parse_skip),
		OPT_COUNT('v', "verbose", &verbose, "show each step"),
		OPT_FLAG('F', "dont-fork", &dont_fork,
			 "run the tests in one process (the default)"),
		OPT_STRING('w', "workload", &workload, "NAME",
			   "only run the workload epoll, seek or fseek"),
	};
	const struct option_table table = {
		.command = "test",
		.synopsis = "[OPTIONS] [list] [NAME|NUMBER...]",
		.help = &test_help,
		.specs = specs,
		.nr_specs = ARRAY_SIZE(specs),
		.released = released_options,
	};
	char **words;
	struct error *err = options__parse(&table, argc, argv, &words);

	if (err)
		return error__report(err);
	log__configure(false, verbose);
	if (workload) {
		err = selftest__run_workload(workload);
		return err ? error__report(err) : 0;
	}

	list = words[0] && streq(words[0], "list");
	for (words += list; *words; words++)
		strlist__add(&choice.words, *words);
	err = selftest__check_choice(&choice);
	if (err)
		return error__report(err);
	if (!list)
		return selftest__run(&choice) ? EXIT_FAILURE : 0;
	selftest__list(&choice);
	return 0;
}
