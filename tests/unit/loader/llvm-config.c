// SPDX-License-Identifier: GPL-2.0-only
#include "loader/compile/llvm-config.h"

#include "../lib/harness.h"
#include "base/strbuf.h"

static void expect_clang_opt(const char *text, const char *expected)
{
	LLVM_CONFIG(config);

	test__context("%s", text);
	EXPECT_OK(llvm_config__parse(&config, "file", text));
	EXPECT_STR(config.clang_opt, expected);
}

static void expect_refusal(const char *text, const char *message)
{
	LLVM_CONFIG(config);

	EXPECT_ERROR(llvm_config__parse(&config, "file", text), message);
}

TEST(values_are_read_as_perf_reads_them)
{
	expect_clang_opt("[llvm]\nclang-opt = -g -O1\n", "-g -O1");
	expect_clang_opt("[llvm] clang-opt=-g", "-g");
	expect_clang_opt("[llvm]\nclang-opt = -g # why\n", "-g");
	expect_clang_opt("[llvm]\nclang-opt = \"-DA=#; \" ; why\n", "-DA=#; ");
	expect_clang_opt("[llvm]\nclang-opt = -DA=\\\"a\\\\n\\\"\n", "-DA=\"a\\n\"");
	expect_clang_opt("[llvm]\nclang-opt = -g \\\n-O1\n", "-g -O1");
	expect_clang_opt("[llvm]\nclang-opt = -g\nclang-opt = \"\"\n", "");
	expect_clang_opt("[llvm]\n# clang-opt = -g\n; clang-opt = \"\n", NULL);
}

TEST(files_from_other_editors_mean_the_same)
{
	expect_clang_opt("\xef\xbb\xbf[llvm]\r\n\tclang-opt = -g \\\r\n-O1\r\n", "-g -O1");
	expect_clang_opt("\n  [ LLVM ]  \n\n  Clang-Opt\t=\t-g \t\n\n", "-g");
}

TEST(other_sections_are_not_judged)
{
	expect_clang_opt("[report]\nclang-opt = x\nodd \"\n= 1\n[llvm \"x\"]\nnew = 1\n", NULL);
	expect_clang_opt("[a]\nb = c \\\n[llvm]\nclang-opt = x\n", NULL);
}

TEST(dump_obj_is_a_boolean)
{
	LLVM_CONFIG(config);

	EXPECT_OK(llvm_config__parse(&config, "file", "[llvm]\ndump-obj\n"));
	EXPECT(config.dump_obj);
	EXPECT_OK(llvm_config__parse(&config, "file", "[llvm]\ndump-obj = Off\n"));
	EXPECT(!config.dump_obj);
}

TEST(a_fault_names_its_line)
{
	expect_refusal("[llvm]\n\nclang-opts = -g\n", "file:3: [llvm] has no key 'clang-opts'");
	expect_refusal("[llvm]\ndump-obj = maybe\n", "file:2: dump-obj is true or false");
	expect_refusal("[llvm]\nclang-path\n", "'clang-path' needs '= VALUE'");
	expect_refusal("[llvm]\nclang-opt = \"-g\n", "a quote is not closed");
}

TEST(any_value_survives_quoting)
{
	for (int round = 0; round < 2000; round++) {
		__autofree char *value = random__text("ab \t\n\"\\#;=[]", 12);
		STRBUF(text);

		strbuf__addstr(&text, "[llvm]\nclang-opt = \"");
		for (const char *at = value; *at; at++) {
			if (strchr("\n\"\\", *at))
				strbuf__addch(&text, '\\');
			strbuf__addch(&text, *at == '\n' ? 'n' : *at);
		}
		strbuf__addstr(&text, "\" # comment\n");
		expect_clang_opt(text.data, value);
	}
}

TEST(noise_is_read_or_refused_with_a_line)
{
	for (int round = 0; round < 5000; round++) {
		__autofree char *noise = random__text("opts \r\n\"\\#;=[]", 30);
		__autofree char *text = xasprintf("[llvm]\n%s", noise);
		LLVM_CONFIG(config);
		__cleanup(error__deletep) struct error *err =
			llvm_config__parse(&config, "file", text);

		test__context("%s", text);
		REQUIRE(EXPECT(!err || text__after(err->message, "file:")));
	}
}

static void expect_words(const char *text, const char *expected)
{
	__autofree char *joined = NULL;
	STRLIST(words);

	EXPECT_OK(llvm_config__split_options(text, &words));
	joined = strlist__join(&words, "|");
	EXPECT_STR(joined, expected);
}

TEST(options_are_split_and_never_expanded)
{
	STRLIST(words);

	expect_words("  -g\t-O1\r\n", "-g|-O1");
	expect_words("-I 'a b' -I\"c d\"", "-I|a b|-Ic d");
	expect_words("-DA=\"x y\" -DB='c'", "-DA=\"x y\"|-DB='c'");
	expect_words("-DA=$(id);*", "-DA=$(id);*");
	EXPECT_ERROR(llvm_config__split_options("-I 'a", &words), "a quote is not closed");
}
