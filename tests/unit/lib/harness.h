/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNIT_HARNESS_H
#define PERF_BPF_UNIT_HARNESS_H

/*
 * A unit test is a file of TEST()s. They run in the order written, and the result is printed as
 * TAP. A failed EXPECT marks its test and lets it go on; each gives whether it held, so that a
 * loop can stop at its first failure.
 */

#include "base/error.h"

void test__register(const char *name, void (*run)(void), int line);

#define TEST(name)                                                     \
	static void test_##name(void);                                 \
	static __attribute__((constructor)) void register_##name(void) \
	{                                                              \
		test__register(#name, test_##name, __LINE__);          \
	}                                                              \
	static void test_##name(void)

#define TEST_HERE(expr) __FILE__, __LINE__, expr

#define EXPECT(cond) ((cond) ? true : (test__fail(TEST_HERE(#cond), "is false"), false))
/* Integers of any type, compared as 64 bits. */
#define EXPECT_EQ(actual, expected) test__eq(TEST_HERE(#actual), (u64)(actual), (u64)(expected))
/* Either may be NULL. */
#define EXPECT_STR(actual, expected) test__str(TEST_HERE(#actual), actual, expected)
/* These two take a call that returns a struct error *, and free the error. */
#define EXPECT_OK(call) test__error(TEST_HERE(#call), call, NULL)
/* TEXT must be in the error's message, detail or hint. */
#define EXPECT_ERROR(call, text) test__error(TEST_HERE(#call), call, text)

/* Leaves the test unless CHECK, an EXPECT, held. */
#define REQUIRE(check)          \
	do {                    \
		if (!(check))   \
			return; \
	} while (0)

void test__fail(const char *file, int line, const char *expr, const char *fmt, ...) __printf(4, 5);
bool test__eq(const char *file, int line, const char *expr, u64 actual, u64 expected);
bool test__str(const char *file, int line, const char *expr, const char *actual,
	       const char *expected);
bool test__error(const char *file, int line, const char *expr, struct error *err, const char *text);

/* Names the case at hand, such as a generated input, in the failures that follow. */
void test__context(const char *fmt, ...) __printf(1, 2);

/* Each test starts the generator again from $TEST_SEED (default 1). */
u64 random__u64(void);
/* From 0 to LIMIT - 1. */
u64 random__below(u64 limit);
/* Up to MAX_LEN characters of ALPHABET, or of any bytes but NUL if that is NULL. Free it. */
char *random__text(const char *alphabet, size_t max_len);

#define random__pick(array) ((array)[random__below(ARRAY_SIZE(array))])

#endif
