// SPDX-License-Identifier: GPL-2.0-only
#include "event/spec.h"
#include "../lib/harness.h"
#include "base/strbuf.h"
#include "base/text.h"

#define SPECS(name) __cleanup(event_specs__release) struct event_specs name = { 0 }

/* "GROUP#KIND NAME(KEY=VALUE;...)MODIFIERS", with " | " between events. */
static void show(const struct event_specs *specs, struct strbuf *out)
{
	array__for_each(spec, specs) {
		strbuf__addf(out, "%s%s%s%s %s(", out->len ? " | " : "", spec->group_name ?: "",
			     spec->group ? "#" : "", spec->is_file ? "file" : "name", spec->name);
		array__for_each(term, &spec->terms)
			strbuf__addf(out, "%s%s%s;", term->key, term->value ? "=" : "",
				     term->value ?: "");
		strbuf__addf(out, ")%s", spec->modifiers);
	}
}

static bool expect_parse(const char *text, const char *expected)
{
	STRBUF(shown);
	SPECS(specs);

	test__context("%s", text);
	if (!EXPECT_OK(event_specs__parse(&specs, text)))
		return false;
	show(&specs, &shown);
	return EXPECT_STR(strbuf__str(&shown), expected);
}

static void expect_refusal(const char *text, const char *message)
{
	SPECS(specs);

	test__context("%s", text);
	EXPECT_ERROR(event_specs__parse(&specs, text), message);
}

TEST(names_keep_their_own_colons)
{
	expect_parse("cycles:upp", "name cycles()upp");
	expect_parse("sched:sched_switch", "name sched:sched_switch()");
	expect_parse("sched:sched_*:k", "name sched:sched_*()k");
	expect_parse("cpu/event=0x3c,umask=1/u", "name cpu(event=0x3c;umask=1;)u");
	expect_parse(" cs , faults\r\n", "name cs() | name faults()");
}

TEST(a_path_ends_where_the_rest_makes_sense)
{
	expect_parse("x.bpf.c", "file x.bpf.c()");
	expect_parse("./my dir/x.O", "file ./my dir/x.O()");
	expect_parse("/a.c/b.o/x.c", "file /a.c/b.o/x.c()");
	expect_parse("a.o/x.c/no-inherit/", "file a.o/x.c(no-inherit;)");
	expect_parse("a.o:u,b.c//k", "file a.o()u | file b.c()k");
	expect_parse("cs/name=x/,d/a.o", "name cs(name=x;) | file d/a.o()");
}

TEST(brackets_and_quotes_protect_commas_and_slashes)
{
	expect_parse("p.c/map:m.value[0,3...5]=1,var:s='a,/b'/",
		     "file p.c(map:m.value[0,3...5]=1;var:s=a,/b;)");
}

TEST(a_group_passes_on_its_name_and_modifiers)
{
	expect_parse("g{cs:k,a.o}:u,{faults},cs",
		     "g#name cs()ku | g#file a.o()u | #name faults() | name cs()");
}

TEST(mistakes_are_named)
{
	expect_refusal("", "a name is missing");
	expect_refusal("cs,,faults", "a name is missing");
	expect_refusal("{cs", "no '}' closes");
	expect_refusal("cs}", "no '{' opens");
	expect_refusal("cs/period=1", "no '/' closes");
	expect_refusal("cs/=1/", "a term has no name");
	expect_refusal("cs//x", "not a modifier");
}

static void add_random_event(struct strbuf *text, struct strbuf *expected)
{
	static const char *const names[] = { "cs", "sched:sched_waking", "r1a8", "irq:*" };
	static const char *const files[] = { "a.o", "../x y/b.bpf.c", "/c.obj", "d.c.d/e.bpf" };
	static const char *const terms[] = { "period=3", "no-inherit", "map:m.value[1,2]=0x10" };
	bool is_file = random__below(2);
	const char *name = is_file ? random__pick(files) : random__pick(names);
	__autofree char *modifiers = random__text("ukp", 2);
	u64 nr_terms = random__below(3);

	strbuf__add_item(text, ",", name);
	strbuf__addf(expected, "%s%s %s(", expected->len ? " | " : "", is_file ? "file" : "name",
		     name);
	for (u64 i = 0; i < nr_terms; i++) {
		const char *term = random__pick(terms);

		strbuf__addf(text, "%c%s", i ? ',' : '/', term);
		strbuf__addf(expected, "%s;", term);
	}
	strbuf__addf(text, "%s%s", nr_terms ? "/" : *modifiers ? ":" : "", modifiers);
	strbuf__addf(expected, ")%s", modifiers);
}

TEST(generated_lists_come_back_as_they_were_made)
{
	for (int round = 0; round < 3000; round++) {
		STRBUF(expected);
		STRBUF(text);

		for (u64 nr = 1 + random__below(4); nr; nr--)
			add_random_event(&text, &expected);
		REQUIRE(expect_parse(text.data, expected.data));
	}
}

TEST(any_text_gives_named_events_or_points_at_a_place)
{
	for (int round = 0; round < 20000; round++) {
		__autofree char *text = random__text("a.co/,{}:u=[]' ", 12);
		SPECS(specs);
		__cleanup(error__deletep) struct error *err = event_specs__parse(&specs, text);

		test__context("%s", text);
		if (err) {
			REQUIRE(EXPECT(err->detail && strchr(err->detail, '^')));
			continue;
		}
		REQUIRE(EXPECT(specs.nr > 0));
		array__for_each(spec, &specs)
			REQUIRE(EXPECT(*spec->name && strstr(text, spec->name)));
	}
}

TEST(a_term_keeps_the_commas_of_a_name)
{
	__cleanup(event_specs__release) struct event_specs specs = { 0 };

	REQUIRE(EXPECT_OK(event_specs__parse(
			&specs, "a.o/prog:p.attach=w:put<int, char>(int, char),name=<,b=>/")) &&
		EXPECT_EQ(specs.v[0].terms.nr, 3));
	EXPECT_STR(specs.v[0].terms.v[0].value, "w:put<int, char>(int, char)");
}
