// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/query.h"

#include <fnmatch.h>

#include "../lib/harness.h"
#include "../lib/made-up-probe.h"
#include "loader/asm/splice.h"
#include "loader/codegen/wrapper.h"

#define NO_AGGREGATE (&(struct aggregate_opts){ 0 })

/* The tracepoint's record. */
struct made_up_record {
	u64 common;
	int i;
	signed char c;
	u64 u;
	u64 s, t, p;
	short list[4];
};

static const char record_format[] = "\tfield:int i;\toffset:8;\tsize:4;\tsigned:1;\n"
				    "\tfield:signed char c;\toffset:12;\tsize:1;\tsigned:1;\n"
				    "\tfield:u64 u;\toffset:16;\tsize:8;\tsigned:0;\n"
				    "\tfield:const char * s;\toffset:24;\tsize:8;\tsigned:0;\n"
				    "\tfield:const char * t;\toffset:32;\tsize:8;\tsigned:0;\n"
				    "\tfield:int * p;\toffset:40;\tsize:8;\tsigned:0;\n"
				    "\tfield:short list[4];\toffset:48;\tsize:8;\tsigned:1;\n";

#define OTHER_TEXT 2048

struct fixture {
	struct bpf_vm vm;
	struct state state;
	struct probe_event *probe;
	struct query *query;
	struct bound_query *bound;
	struct table_store *store;
	struct code code;

	struct made_up_record record; /* at the next hit */
};

#define FIXTURE(name) __cleanup(fixture__release) struct fixture name = { .vm.comm = "server" }

static void fixture__release(struct fixture *f)
{
	code__release(&f->code);
	/* Their descriptors are the machine's, and not ours to close. */
	if (f->store)
		f->store->fd = f->store->blank_fd = -1;
	table_store__delete(f->store);
	if (f->query)
		array__release(&f->query->globs);
	bound_query__delete(f->bound);
	query__delete(f->query);
	probe_event__delete(f->probe);
	bpf_vm__release(&f->vm);
}

static void add_globs(struct fixture *f, const struct filter *filter)
{
	struct glob glob;
	int fd;

	if (!filter)
		return;
	add_globs(f, filter->parts[0]);
	add_globs(f, filter->parts[1]);
	if (!filter__is_glob(filter) ||
	    !EXPECT_OK(glob__compile(&glob, strbuf__str(&filter->text))))
		return;
	fd = bpf_vm__add_array(&f->vm, sizeof(glob.accepts));
	memcpy(bpf_vm__array(&f->vm, fd), glob.accepts, sizeof(glob.accepts));
	array__add(&f->query->globs, { strbuf__str(&filter->text), fd });
}

static struct error *bind_query(struct fixture *f)
{
	const struct probe_request request = { .definition = "made_up",
					       .tracepoint_format = record_format };
	__cleanup(probe_definition__deletep) struct probe_definition *definition = NULL;
	__cleanup(probe_event__deletep) struct probe_event *listed = NULL;

	TRY(probe_definition__new(NULL, NULL, &request, &definition));
	TRY(probe_definition__resolve(definition, &listed));
	TRY(query__bind(f->query, definition, listed, &f->bound));
	TRY(probe_definition__resolve(definition, &f->probe));
	bound_query__set_event(f->bound, f->probe);
	return NULL;
}

/* A table gets room for three rows. */
static struct error *compile(struct fixture *f, const char *filter,
			     const struct aggregate_opts *aggregate)
{
	struct wrapping wrapping = {
		.plan = { .attach = ATTACH_TRACEPOINT,
			  .emit = aggregate->kind ? EMIT_TABLE_ROW : EMIT_KERNEL_SAMPLE },
		.state = &f->state,
		.by_name = &(struct by_name){ 0 },
	};
	__autoarray struct insns prologue = { 0 };
	__autoarray struct insns epilogue = { 0 };
	CODE(body);

	f->state = made_up_state(&f->vm);
	f->record.s = VM_MEMORY_ADDR;
	f->record.t = VM_MEMORY_ADDR + OTHER_TEXT;
	TRY(query__new(filter, aggregate, &f->query));
	TRY(bind_query(f));
	add_globs(f, f->bound->filter);
	f->store = f->bound->table.store = table_store__new(aggregate);
	table_store__add(f->store, f->bound->table.key_size);
	f->store->fd = bpf_vm__add_hash(&f->vm, f->store->key_size, f->store->cell_size, 3);
	f->store->blank_fd = bpf_vm__add_array(&f->vm, f->store->cell_size);
	wrapping.env.probe = f->probe;
	bound_query__add_to(f->bound, true, &wrapping);
	wrapping__emit(&wrapping, &prologue, &epilogue);
	bound_query__emit(f->bound, &wrapping, &body.insns);
	return code__splice(&body, &prologue, &epilogue, &f->code);
}

/* Whether the filter kept it. */
static u64 hit(struct fixture *f)
{
	u64 filtered = state__sum(&f->state, 0).filtered;

	memcpy(f->vm.ctx, &f->record, sizeof(f->record));
	bpf_vm__run(&f->vm, &f->code.insns);
	return state__sum(&f->state, 0).filtered == filtered;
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
			AS_IN_C(i / 2 * 2 != i),
			AS_IN_C(i % 4 < 0),
			AS_IN_C(u + 1 > 5),
			AS_IN_C((unsigned int)i >> 31),
			AS_IN_C((i < 0 ? -i : i) == 5),
			AS_IN_C((i && 20 / i == 4) + 1 == 2),
			AS_IN_C((signed char)(u ^ 0x80) < 0),
			AS_IN_C(i > 0 && u > 4 && u != 6),
			AS_IN_C(i < 0 || u == 1 || !i),
			AS_IN_C(!(i > 4 || u < 5) && (i || u & 1)),
		};

		for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
			FIXTURE(f);

			test__context("%s with i=%d u=%llu", cases[n].filter, i,
				      (unsigned long long)u);
			REQUIRE(EXPECT_OK(compile(&f, cases[n].filter, NO_AGGREGATE)));
			f.record.i = i;
			f.record.u = u;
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
		{ "c == 0xff", true },   { "!i == 1", true },     { "i == -ESRCH", true },
		{ "u == 2k", true },     { "u > 2us", true },     { "s == 404", true },
		{ "s != 404", false },   { "s == '40'", false },  { "comm == server", true },
		{ "comm ~ s*x", false }, { "comm !~ s*x", true }, { "cpu == 1", true },
	};

	for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
		FIXTURE(f);

		test__context("%s", cases[n].filter);
		REQUIRE(EXPECT_OK(compile(&f, cases[n].filter, NO_AGGREGATE)));
		f.record.i = (int)-3;
		f.record.u = 2048;
		f.record.c = -1;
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
		{ "*p == 0", false, 0 },      { "p[1] != 0", false, 0 },
		{ "!(1 / i == 0)", true, 0 }, { "list[i + 4] == 0 || u == 0", true, 0 },
		{ "s == a", false, 1 },       { "s != a || s !~ a*", false, 2 },
	};

	for (size_t n = 0; n < ARRAY_SIZE(cases); n++) {
		FIXTURE(f);

		test__context("%s", cases[n].filter);
		REQUIRE(EXPECT_OK(compile(&f, cases[n].filter, NO_AGGREGATE)));
		f.record.s = 0;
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
		const char *left = round / 2 % 2 ? "s" : "str(s, u)";
		STRBUF(filter);
		FIXTURE(f);

		if (*other && random__below(3))
			other[random__below(strlen(other))] = random__below(2) ? 'c' : '\0';
		if (round % 8 == 4 || round % 8 == 6)
			strbuf__addf(&filter, "%s == (t) && len(t) == %zu", left, strlen(other));
		else
			strbuf__addf(&filter, "%s %s '%s'", left,
				     is_glob ? "~" : "==", is_glob ? pattern : other);
		test__context("%s on %s", filter.data, text);
		REQUIRE(EXPECT_OK(compile(&f, filter.data, NO_AGGREGATE)));
		strcpy(f.vm.memory + OTHER_TEXT, other);
		strcpy(f.vm.memory, text);
		f.record.u = strlen(text);
		if (!streq(left, "s"))
			f.vm.memory[f.record.u] = 'a';
		REQUIRE(EXPECT_EQ(hit(&f),
				  is_glob ? fnmatch(pattern, text, 0) == 0 : streq(text, other)));
	}
}

TEST(a_misused_field_is_refused)
{
	static const char *const cases[][2] = {
		{ "nope > 1", "there is no field 'nope'" },
		{ "s > 1", "'s' is a string, so it takes ==" },
		{ "s", "'s' is a string, so it takes ==" },
		{ "i == abc", "'i' is a number, and 'abc' is not one" },
		{ "i ~ 1", "'i' is a number" },
		{ "u < 0", "'u' is unsigned" },
		{ "i && u > -1", "'u' is unsigned" },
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
	const struct vm_map *table = &f->vm.maps[f->store->fd];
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
		f.record.i = (int)hits[n].value;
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
		f.record.i = (int)values[n];
		EXPECT_EQ(hit(&f), 1);
	}
	EXPECT(has_row(&f, 0, 3, 16) && has_row(&f, 1, 2, 23) && has_row(&f, 2, 2, -901));
}
