// SPDX-License-Identifier: GPL-2.0-only
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/strbuf.h"
#include "base/text.h"

#define MAX_FAILURES_SHOWN 10

struct test {
	const char *name;
	void (*run)(void);
	int line;
};

static ARRAY(struct test) tests;
static struct strbuf failures;
static unsigned int nr_failures;
static char *context;
static u64 random_state;

void test__register(const char *name, void (*run)(void), int line)
{
	array__add(&tests, { name, run, line });
}

void test__context(const char *fmt, ...)
{
	va_list args;

	free(context);
	va_start(args, fmt);
	context = xvasprintf(fmt, args);
	va_end(args);
}

static void add_comment(const char *text)
{
	__autofree char *escaped = text__escape(text);

	strbuf__addf(&failures, "# %s\n", escaped);
}

void test__fail(const char *file, int line, const char *expr, const char *fmt, ...)
{
	__autofree char *what = NULL;
	__autofree char *text = NULL;
	va_list args;

	if (++nr_failures > MAX_FAILURES_SHOWN)
		return;
	va_start(args, fmt);
	what = xvasprintf(fmt, args);
	va_end(args);
	text = xasprintf("%s:%d: %s %s", file, line, expr, what);
	add_comment(text);
	if (context)
		add_comment(context);
}

bool test__eq(const char *file, int line, const char *expr, u64 actual, u64 expected)
{
	if (actual != expected)
		test__fail(file, line, expr, "is %" PRId64 " (%#" PRIx64 "), expected %" PRId64,
			   (s64)actual, actual, (s64)expected);
	return actual == expected;
}

bool test__str(const char *file, int line, const char *expr, const char *actual,
	       const char *expected)
{
	if (actual && expected ? streq(actual, expected) : actual == expected)
		return true;
	test__fail(file, line, expr, "is '%s', expected '%s'", actual ?: "(null)",
		   expected ?: "(null)");
	return false;
}

bool test__error(const char *file, int line, const char *expr, struct error *err, const char *text)
{
	__autofree char *said = NULL;

	if (!err) {
		if (text)
			test__fail(file, line, expr, "succeeded, expected '%s'", text);
		return !text;
	}
	said = xasprintf("%s\n%s\n%s", err->message, err->detail ?: "", err->hint ?: "");
	error__delete(err);
	if (text && strstr(said, text))
		return true;
	test__fail(file, line, expr, "failed with '%s', expected '%s'", said, text ?: "success");
	return false;
}

/* SplitMix64. */
u64 random__u64(void)
{
	u64 bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

u64 random__below(u64 limit)
{
	return random__u64() % limit;
}

char *random__text(const char *alphabet, size_t max_len)
{
	size_t len = random__below(max_len + 1);
	char *text = xzalloc(len + 1);

	for (size_t i = 0; i < len; i++)
		text[i] = (char)(alphabet ? (u8)alphabet[random__below(strlen(alphabet))] :
					    1 + random__below(255));
	return text;
}

static int by_line(const void *a, const void *b)
{
	return compare(((const struct test *)a)->line, ((const struct test *)b)->line);
}

int main(void)
{
	int status = 0;
	u64 seed;

	if (!text__to_u64(getenv("TEST_SEED") ?: "1", &seed))
		return error__report(error__new(EINVAL, "TEST_SEED is not a number"));
	array__sort(&tests, by_line);
	for (size_t i = 0; i < tests.nr; i++) {
		random_state = seed;
		nr_failures = 0;
		tests.v[i].run();
		printf("%sok %zu - %s\n%s", nr_failures ? "not " : "", i + 1, tests.v[i].name,
		       strbuf__str(&failures));
		fflush(stdout);
		status |= nr_failures > 0;
		strbuf__release(&failures);
		free(take_ptr(context));
	}
	printf("1..%zu\n", tests.nr);
	return status;
}
