/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SELFTEST_SELFTEST_H
#define PERF_BPF_SELFTEST_SELFTEST_H

/* Checks, from the binary alone, that this machine can do each thing. */

#include "base/error.h"
#include "base/text.h"

struct selftest_case {
	const char *name;
	/* Why it cannot run here, or NULL if it can. */
	const char *(*obstacle)(void);
	struct error *(*run)(void);
};

struct selftest_suite {
	const char *name;
	const struct selftest_case *tests;
	size_t nr_tests;
};

extern const struct selftest_suite selftest_llvm, selftest_kprobes, selftest_uprobes,
	selftest_branches;

/*
 * A word is a suite's number, a test's ("2.1"), or part of a suite's name in either case; or else
 * part of a test's name. No words choose everything.
 */
struct selftest_choice {
	struct strlist words, skipped;
};

bool selftest__knows(const char *word);
/* Fails on a word that chooses nothing. */
struct error *selftest__check_choice(const struct selftest_choice *choice);
/* These two print to stderr, as perf test does. */
void selftest__list(const struct selftest_choice *choice);
/* Returns the number of tests that failed. */
unsigned int selftest__run(const struct selftest_choice *choice);

#endif
