// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/section.h"

#include "../lib/harness.h"
#include "base/alloc.h"
#include "base/strbuf.h"

#define SECTION(name) __cleanup(section__release) struct section name = { 0 }

TEST(the_last_piece_decides_the_kind)
{
	static const struct {
		const char *name;
		enum section_kind kind;
		const char *target;
	} cases[] = {
		{ "ev=vfs_read:5", SECTION_PROBE, "ev=vfs_read:5" },
		{ "vfs_read:5", SECTION_PROBE, "vfs_read:5" },
		{ "fs/open.c:12 fd:u32", SECTION_PROBE, "fs/open.c:12 fd:u32" },
		{ "exec=a;ns::f", SECTION_PROBE, "ns::f" },
		{ "exec=a;%app:mark", SECTION_PROBE, "%app:mark" },
		{ "exec=a\nev=f;x*", SECTION_PROBE, "ev=f;x*" },
		{ "9p:9p_client_req", SECTION_TRACEPOINT, "9p:9p_client_req" },
		{ "force=y;syscalls:sys_enter_open*", SECTION_TRACEPOINT,
		  "syscalls:sys_enter_open*" },
		{ "tp/sched/sched_switch", SECTION_TRACEPOINT, "sched:sched_switch" },
		{ "!raw_syscalls:unaugmented", SECTION_UNATTACHED, "!raw_syscalls:unaugmented" },
		{ "kretprobe/vfs_read", SECTION_PROBE, "vfs_read%return" },
		{ "uprobe//bin/sh:main+4", SECTION_PROBE, "main+4" },
		{ "usdt/libc:libc:setjmp", SECTION_PROBE, "%libc:setjmp $params" },
		{ "scope=all;fexit/vfs_read", SECTION_LINK, "vfs_read" },
		{ "perf_event", SECTION_PERF_EVENT, "" },
		{ "perf_event_open", SECTION_PROBE, "perf_event_open" },
		{ "a:b,c:d*,!c:d1", SECTION_TRACEPOINT, "a:b,c:d*,!c:d1" },
		{ "a:b x=(c ? 1 : 2)/3", SECTION_TRACEPOINT, "a:b x=(c ? 1 : 2)/3" },
		{ "from=f", SECTION_PROBE, "from=f" },
		{ "from=f;*x*", SECTION_PROBE, "from=f;*x*" },
		{ "key=f;return*", SECTION_PROBE, "key=f;return*" },
		{ "frob=f;*x*", SECTION_PROBE, "frob=f;*x*" },
		{ "f:1,g:2", SECTION_PROBE, "f:1,g:2" },
		{ "exec=a;f x=(c == ';') y=(s == \"\\\";exec=b\")", SECTION_PROBE,
		  "f x=(c == ';') y=(s == \"\\\";exec=b\")" },
		{ "kretprobe/f x=$retval", SECTION_PROBE, "f%return x=$retval" },
		{ "net/http.(*Server).Serve", SECTION_PROBE, "net/http.(*Server).Serve" },
		{ "?anything", SECTION_SKIPPED, NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SECTION(section);

		test__context("%s", cases[i].name);
		EXPECT_OK(section__parse(&section, cases[i].name, NULL));
		EXPECT_EQ(section.kind, cases[i].kind);
		EXPECT_STR(section.target, cases[i].target);
	}
}

TEST(the_file_is_the_one_named_or_else_the_default)
{
	static const struct {
		const char *name, *target, *exec, *module;
	} cases[] = {
		{ "f", "f", "default", NULL },
		{ "exec=a;f", "f", "a", NULL },
		{ "module=m;f", "f", NULL, "m" },
		{ "kprobe/f", "f", NULL, NULL },
		{ "lbr=yes;f", "f", NULL, NULL },
		{ "kprobe:f+4", "f+4", NULL, NULL },
		{ "kr:m:f,kr:m:g x=a?b:c", "f,g%return x=a?b:c", NULL, "m" },
		{ "uprobe:ns::f", "ns::f", "default", NULL },
		{ "e=uretprobe:\"/a b:c\":cpp:ns::f n", "e=ns::f%return n", "/a b:c", NULL },
		{ "u:a:f*,!u:a:f2", "f*,!f2", "a", NULL },
		{ "usdt:a:p:n", "%p:n", "a", NULL },
		{ "U:*:n,m", "%n,%m", "default", NULL },
		{ "tracepoint:s:n", "s:n", NULL, NULL },
		{ "k:12", "k:12", "default", NULL },
		{ "u::f", "u::f", "default", NULL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SECTION(section);

		test__context("%s", cases[i].name);
		EXPECT_OK(section__parse(&section, cases[i].name, "default"));
		EXPECT_STR(section.target, cases[i].target);
		EXPECT_STR(section.exec, cases[i].exec);
		EXPECT_STR(section.module, cases[i].module);
	}
}

TEST(spelling_does_not_change_the_meaning)
{
	static const char *const blanks[] = { "", " ", "\t", "\r", " \r" };
	static const char *const file_keys[] = { "exec", "target", "Exec", "TARGET" };
	static const char *const noes[] = { "no", "N", "0", "off", "false", "nope" };

	for (int round = 0; round < 2000; round++) {
		const char *end = random__below(2) ? ";" : "\n";
		SECTION(section);
		STRBUF(name);

		strbuf__addf(&name, "module=m%s%s%s%s=%s/a b%s%s", end, random__pick(blanks),
			     random__pick(file_keys), random__pick(blanks), random__pick(blanks),
			     random__pick(blanks), end);
		strbuf__addf(&name, "inlines=%s%s%sev=f x%s%s", random__pick(noes), end,
			     random__pick(blanks), random__pick(blanks),
			     random__below(2) ? end : "");
		test__context("%s", name.data);
		REQUIRE(EXPECT_OK(section__parse(&section, name.data, NULL)) &&
			EXPECT_STR(section.exec, "/a b") && EXPECT_STR(section.module, NULL) &&
			EXPECT(section.no_inlines) && EXPECT_STR(section.target, "ev=f x") &&
			EXPECT_EQ(section.warnings.nr, 0));
	}
}

TEST(a_file_and_a_key_hold_for_the_places_after_them)
{
	SECTION(section);

	REQUIRE(EXPECT_OK(section__parse(
			&section, "from=t=a:b x;exec=db;key=id, n;from=f y;key=z;g", "default")) &&
		EXPECT_EQ(section.starts.nr, 2));
	EXPECT_EQ(section.starts.v[0].kind, SECTION_TRACEPOINT);
	EXPECT_STR(section.starts.v[0].event, "t");
	EXPECT_STR(section.starts.v[0].target, "a:b x");
	EXPECT_STR(section.starts.v[0].key, NULL);
	EXPECT_STR(section.starts.v[1].exec, "db");
	EXPECT_STR(section.starts.v[1].key, "id, n");
	EXPECT_STR(section.key, "z");
	EXPECT_STR(section.target, "g");
}

TEST(any_text_gives_an_error_or_a_place)
{
	static const char *const starts[] = { "",   "exec=",  "uprobe/",    "usdt/", "tp/",
					      "!",  "fentry", "ur:",        "usdt:", "t:",
					      "k:", "from=",  "key=a;from=" };

	for (int round = 0; round < 20000; round++) {
		__autofree char *rest = random__text("a1:/;=\n !%*.,(\"", 10);
		__autofree char *name = xasprintf("%s%s", random__pick(starts), rest);
		SECTION(section);
		struct error *err = section__parse(&section, name, NULL);

		test__context("%s", name);
		if (!err && section.kind == SECTION_TRACEPOINT)
			REQUIRE(EXPECT(strchr(section.target, ':')));
		if (!err && (section.kind == SECTION_PROBE || section.kind == SECTION_LINK))
			REQUIRE(EXPECT(*section.target && !strchr(section.target, '\n')));
		error__delete(err);
	}
}
