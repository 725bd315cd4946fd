// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/query.h"

#include <fnmatch.h>

#include "../lib/harness.h"
#include "../lib/made-up-probe.h"

#define NO_AGGREGATE (&(struct aggregate_opts){ 0 })

/* The probe's arguments, in order. */
enum {
	ARG_INT,
	ARG_UNSIGNED,
	ARG_CHAR,
	ARG_TEXT,
	NR_ARGS
};

struct fixture {
	struct bpf_vm vm;
	struct state state;
	struct probe_event *probe;
	struct by_name args;
	struct query *query;
	struct bound_query *bound;
	struct glob_maps globs;
	int args_fd;
	struct insns code;

	/* At the next hit. */
	u64 values[NR_ARGS], unread;
};

#define FIXTURE(name) __cleanup(fixture__release) struct fixture name = { .vm.comm = "server" }

static void fixture__release(struct fixture *f)
{
	array__release(&f->code);
	array__release(&f->globs);
	/* Its descriptor is the machine's, and not ours to close. */
	if (f->bound)
		f->bound->table.fd = -1;
	bound_query__delete(f->bound);
	query__delete(f->query);
	by_name__release(&f->args);
	probe_event__delete(f->probe);
	bpf_vm__release(&f->vm);
}

static struct error *add_globs(struct fixture *f, const struct expr *expr)
{
	struct glob glob;
	int fd;

	if (!expr)
		return NULL;
	if (!expr__is_glob(expr))
		return add_globs(f, expr->left) ?: add_globs(f, expr->right);
	TRY(glob__compile(&glob, expr->right->text));
	fd = bpf_vm__add_array(&f->vm, sizeof(glob.accepts));
	memcpy(bpf_vm__array(&f->vm, fd), glob.accepts, sizeof(glob.accepts));
	array__add(&f->globs, { expr->right->text, fd });
	return NULL;
}

/* A table gets room for three rows, each of a count and two words of the sum. */
static struct error *compile(struct fixture *f, const char *filter,
			     const struct aggregate_opts *aggregate)
{
	struct probe_event *probe = f->probe = made_up_probe__new();
	const struct query_env env = { .args = &f->args,
				       .fetch = &(struct fetch_env){ .probe = probe },
				       .state = &f->state,
				       .globs = &f->globs };

	f->state = made_up_state(&f->vm);
	made_up_probe__add_arg(probe, "i", (struct value_type){ .kind = VALUE_SIGNED, .size = 4 },
			       0);
	made_up_probe__add_arg(probe, "u", (struct value_type){ .kind = VALUE_UNSIGNED, .size = 8 },
			       0);
	made_up_probe__add_arg(probe, "c", (struct value_type){ .kind = VALUE_SIGNED, .size = 1 },
			       0);
	made_up_probe__add_arg(probe, "s",
			       (struct value_type){ .kind = VALUE_USER_STRING, .size = 8 }, 0);
	value_style__add(&probe->args.v[ARG_INT].style, "FAILED", (u32)-3);
	f->values[ARG_TEXT] = VM_MEMORY_ADDR;

	TRY(query__new(filter, aggregate, &f->query));
	TRY(query__bind(f->query, &(struct field_scope){ "probe", probe, NULL, &f->args },
			&f->bound));
	TRY(add_globs(f, f->bound->filter));
	f->bound->table.fd = bpf_vm__add_hash(&f->vm, f->bound->table.key_size, 3 * sizeof(u64), 3);
	f->args_fd = bpf_vm__add_array(&f->vm, (NR_ARGS + 1) * sizeof(u64));
	emit_map_value(&f->code, R2, f->args_fd);
	bound_query__emit(f->bound, &env, &f->code);
	return NULL;
}

/* Passes the arguments as the prologue does, and gives the verdict. */
static u64 hit(struct fixture *f)
{
	char *args = bpf_vm__array(&f->vm, f->args_fd);

	memcpy(args + f->args.err.offset, &f->unread, sizeof(u64));
	for (size_t i = 0; i < NR_ARGS; i++) {
		if (f->args.of_arg[i])
			memcpy(args + f->args.of_arg[i]->offset, &f->values[i], sizeof(u64));
	}
	return bpf_vm__run(&f->vm, &f->code);
}

/* The filter is the text of a C expression, so the compiler supplies the truth. */
#define AS_IN_C(expression)               \
	{                                 \
#expression, (expression) \
	}

TEST(tests_of_numbers_agree_with_c)
{
	static const s64 numbers[] = { -5, -1, 0, 1, 4, 5, 6, 4096, INT32_MAX };

	for (int round = 0; round < 200; round++) {
		int i = (int)random__pick(numbers);
		u64 u = random__pick(numbers);
		const struct {
			const char *filter;
			bool is_kept;
		} cases[] = {
			AS_IN_C(i == 5),
			AS_IN_C(i != -1),
			AS_IN_C(i < 0),
			AS_IN_C(i <= -1),
			AS_IN_C(i > -5),
			AS_IN_C(i >= 5),
			AS_IN_C(u < 5),
			AS_IN_C(u <= 5),
			AS_IN_C(u > 0x7fffffffffffffff),
			AS_IN_C(u >= 4096),
			AS_IN_C(u & 4),
			AS_IN_C(i),
			AS_IN_C(!u),
			AS_IN_C(i > 0 && u > 4 && u != 6),
			AS_IN_C(i < 0 || u == 1 || !i),
			AS_IN_C(!(i > 4 || u < 5) && (i || u & 1)),
		};

		for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
			FIXTURE(f);

			test__context("%s with i=%d u=%llu", cases[n].filter, i,
				      (unsigned long long)u);
			REQUIRE(EXPECT_OK(compile(&f, cases[n].filter, NO_AGGREGATE)));
			f.values[ARG_INT] = (u64)i;
			f.values[ARG_UNSIGNED] = u;
			REQUIRE(EXPECT_EQ(hit(&f), cases[n].is_kept));
		}
	}
}

TEST(forms_that_c_lacks_or_reads_otherwise)
{
	static const struct {
		const char *filter;
		bool is_kept;
	} cases[] = {
		{ "c == 0xff", true },   { "!i == 1", true },     { "i == FAILED", true },
		{ "u == 2k", true },     { "u > 2us", true },     { "s == 404", true },
		{ "s != 404", false },   { "s == '40'", false },  { "comm == server", true },
		{ "comm ~ s*x", false }, { "comm !~ s*x", true }, { "cpu == 1", true },
	};

	for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
		FIXTURE(f);

		test__context("%s", cases[n].filter);
		REQUIRE(EXPECT_OK(compile(&f, cases[n].filter, NO_AGGREGATE)));
		f.values[ARG_INT] = (u64)-3;
		f.values[ARG_UNSIGNED] = 2048;
		f.values[ARG_CHAR] = (u64)-1;
		strcpy(f.vm.memory, "404");
		f.vm.cpu = 1;
		EXPECT_EQ(hit(&f), cases[n].is_kept);
	}
}

TEST(a_test_of_what_cannot_be_read_is_false)
{
	static const struct {
		const char *filter;
		bool is_kept;
		u64 nr_unread_strings;
	} cases[] = {
		{ "i == 0", false, 0 },   { "i != 0", false, 0 },
		{ "!(i == 0)", true, 0 }, { "i == 0 || u == 0", true, 0 },
		{ "s == a", false, 1 },   { "s != a || s !~ a*", false, 2 },
	};

	for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
		FIXTURE(f);

		test__context("%s", cases[n].filter);
		REQUIRE(EXPECT_OK(compile(&f, cases[n].filter, NO_AGGREGATE)));
		f.unread = 1 << ARG_INT;
		f.values[ARG_TEXT] = 0;
		EXPECT_EQ(hit(&f), cases[n].is_kept);
		EXPECT_EQ(state__sum(&f.state, 0).unread_strings, cases[n].nr_unread_strings);
	}
}

/* Strings are read in pieces, so these go on over several. */
TEST(tests_of_long_strings_agree_with_strcmp_and_fnmatch)
{
	static const char *const patterns[] = { "*ab", "a*b*a", "*[!a]?", "?*bb*", "*", "" };

	for (int round = 0; round < 500; round++) {
		__autofree char *text = random__text("ab", 200), *other = xstrdup(text);
		const char *pattern = random__pick(patterns);
		bool is_glob = round % 2;
		STRBUF(filter);
		FIXTURE(f);

		if (*other && random__below(3))
			other[random__below(strlen(other))] = random__below(2) ? 'c' : '\0';
		strbuf__addf(&filter, "s %s '%s'", is_glob ? "~" : "==", is_glob ? pattern : other);
		test__context("%s on %s", filter.data, text);
		REQUIRE(EXPECT_OK(compile(&f, filter.data, NO_AGGREGATE)));
		strcpy(f.vm.memory, text);
		REQUIRE(EXPECT_EQ(hit(&f),
				  is_glob ? fnmatch(pattern, text, 0) == 0 : streq(text, other)));
	}
}

TEST(a_misused_field_is_refused)
{
	static const char *const cases[][2] = {
		{ "nope > 1", "'nope' does not name one value" },
		{ "s > 1", "'s' is a string, so it takes ==" },
		{ "s", "'s' is a string, so it takes ==" },
		{ "i == abc", "'i' is a number, and 'abc' is not one" },
		{ "i ~ 1", "'i' is a number" },
		{ "u < 0", "'u' is unsigned" },
		{ "i && u == -1", "'u' is unsigned" },
		{ "func == f", "'func' can be counted by, but not tested" },
		{ "s ~ [a", "a '[' is not closed" },
	};

	for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
		FIXTURE(f);

		test__context("%s", cases[n][0]);
		EXPECT_ERROR(compile(&f, cases[n][0], NO_AGGREGATE), cases[n][1]);
	}
}

/* Rows are in the order in which they were made. A row's first two words are its count and sum. */
static bool has_row(const struct fixture *f, size_t index, u64 count, s64 sum)
{
	const struct vm_map *table = &f->vm.maps[f->bound->table.fd];
	u64 cell[2];

	if (!EXPECT(index < table->entries.nr))
		return false;
	memcpy(cell, table->entries.v[index], sizeof(cell));
	return EXPECT_EQ(cell[0], count) && EXPECT_EQ(cell[1], sum);
}

TEST(kept_hits_are_summed_by_key_until_the_table_is_full)
{
	static const struct {
		const char *key;
		s64 value;
	} hits[] = { { "get", 5 }, { "put", -2 }, { "get", 7 }, { "get", 100 },
		     { "ge", 1 },  { "del", 1 },  { "put", -3 } };
	char *key = (char[]){ "s" };
	FIXTURE(f);

	REQUIRE(EXPECT_OK(compile(&f, "i < 100",
				  &(struct aggregate_opts){ .kind = AGGREGATE_SUM,
							    .value = "i",
							    .by = { &key, 1, 1 } })));
	for (size_t n = 0; n < ARRAY_SIZE(hits); n++) {
		strcpy(f.vm.memory, hits[n].key);
		f.values[ARG_INT] = (u64)hits[n].value;
		EXPECT_EQ(hit(&f), hits[n].value < 100);
	}
	EXPECT(has_row(&f, 0, 2, 12) && has_row(&f, 1, 2, -5) && has_row(&f, 2, 1, 1));
	EXPECT_EQ(state__sum(&f.state, 0).no_room, 1);
}

TEST(a_histogram_has_a_row_for_each_power_of_two)
{
	static const s64 values[] = { 4, 7, 8, 15, 5, -1, -900 };
	FIXTURE(f);

	REQUIRE(EXPECT_OK(compile(
		&f, NULL, &(struct aggregate_opts){ .kind = AGGREGATE_HISTOGRAM, .value = "i" })));
	for (size_t n = 0; n < ARRAY_SIZE(values); n++) {
		f.values[ARG_INT] = (u64)values[n];
		EXPECT_EQ(hit(&f), 1);
	}
	EXPECT(has_row(&f, 0, 3, 16) && has_row(&f, 1, 2, 23) && has_row(&f, 2, 2, -901));
}
