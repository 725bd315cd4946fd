// SPDX-License-Identifier: GPL-2.0-only
#include "selftest/selftest.h"

#include <stdio.h>

#include "kernel/privilege.h"

#define NAME_WIDTH 46

static const struct selftest_suite *const suites[] = {
	&selftest_llvm,
	&selftest_kprobes,
	&selftest_uprobes,
	&selftest_branches,
};

static bool names_a_suite(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(suites); i++) {
		if (strcasestr(suites[i]->name, word))
			return true;
	}
	return false;
}

static bool word_chooses(const char *word, size_t suite, size_t test)
{
	__autofree char *suite_number = xasprintf("%zu", suite + 1);
	__autofree char *test_number = xasprintf("%zu.%zu", suite + 1, test + 1);

	if (streq(word, suite_number) || streq(word, test_number))
		return true;
	return strcasestr(
		names_a_suite(word) ? suites[suite]->name : suites[suite]->tests[test].name, word);
}

static bool any_chooses(const struct strlist *words, size_t suite, size_t test)
{
	array__for_each(word, words) {
		if (word_chooses(*word, suite, test))
			return true;
	}
	return false;
}

bool selftest__knows(const char *word)
{
	for (size_t suite = 0; suite < ARRAY_SIZE(suites); suite++) {
		for (size_t test = 0; test < suites[suite]->nr_tests; test++) {
			if (word_chooses(word, suite, test))
				return true;
		}
	}
	return false;
}

static struct error *check_words(const struct strlist *words)
{
	array__for_each(word, words) {
		if (!selftest__knows(*word))
			return error__hint(error__new(EINVAL, "no test matches '%s'", *word),
					   "'perf-bpf test list' lists them");
	}
	return NULL;
}

struct error *selftest__check_choice(const struct selftest_choice *choice)
{
	return check_words(&choice->words) ?: check_words(&choice->skipped);
}

typedef void visit_fn(const struct selftest_choice *choice, size_t suite, size_t test,
		      bool first_of_suite, void *arg);

static void visit_chosen(const struct selftest_choice *choice, visit_fn *visit, void *arg)
{
	for (size_t suite = 0; suite < ARRAY_SIZE(suites); suite++) {
		bool first = true;

		for (size_t test = 0; test < suites[suite]->nr_tests; test++) {
			if (choice->words.nr && !any_chooses(&choice->words, suite, test))
				continue;
			visit(choice, suite, test, first, arg);
			first = false;
		}
	}
}

static void list_test(const struct selftest_choice *choice __maybe_unused, size_t suite,
		      size_t test, bool first_of_suite, void *arg __maybe_unused)
{
	if (first_of_suite)
		fprintf(stderr, "%3zu: %s\n", suite + 1, suites[suite]->name);
	fprintf(stderr, "%3zu:%zu: %s\n", suite + 1, test + 1, suites[suite]->tests[test].name);
}

void selftest__list(const struct selftest_choice *choice)
{
	visit_chosen(choice, list_test, NULL);
}

static void run_test(const struct selftest_choice *choice, size_t suite, size_t index,
		     bool first_of_suite, void *arg)
{
	const struct selftest_case *test = &suites[suite]->tests[index];
	unsigned int *nr_failed = arg;
	const char *obstacle;
	struct error *err;

	if (first_of_suite)
		fprintf(stderr, "%3zu: %-*s:\n", suite + 1, NAME_WIDTH + 2, suites[suite]->name);
	obstacle = any_chooses(&choice->skipped, suite, index) ? "user override" : test->obstacle();
	err = obstacle ? NULL : test->run();
	fprintf(stderr, "%3zu.%zu: %-*s: ", suite + 1, index + 1, NAME_WIDTH, test->name);
	if (obstacle)
		fprintf(stderr, "Skip (%s)\n", obstacle);
	else
		fputs(err ? "FAILED!\n" : "Ok\n", stderr);
	if (err) {
		error__report(privilege__explain_limit(err));
		++*nr_failed;
	}
}

unsigned int selftest__run(const struct selftest_choice *choice)
{
	unsigned int nr_failed = 0;

	visit_chosen(choice, run_test, &nr_failed);
	return nr_failed;
}
