// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/event-format.h"

#include "../lib/harness.h"
#include "base/text.h"

#define FIELD(declaration) "\tfield:" declaration ";\toffset:8;\tsize:4;\tsigned:0;\n"

TEST(a_copy_belongs_to_the_argument_of_its_whole_name)
{
	__cleanup(event_format__release) struct event_format format = { 0 };
	const struct event_field *fields;

	event_format__parse(
		&format, FIELD("int __syscall_nr") FIELD("char * name") FIELD("char * name_user")
				 FIELD("__data_loc char[] __name_user_val") FIELD("long init_val"));
	REQUIRE(EXPECT_EQ(format.fields.nr, 5));
	fields = format.fields.v;
	EXPECT(event_format__copied_arg(&format, &fields[3]) == &fields[2]);
	EXPECT(!event_format__copied_arg(&format, &fields[0]));
	EXPECT(!event_format__copied_arg(&format, &fields[4]));
}

TEST(a_dynamic_array_is_printed_as_bytes)
{
	STRBUF(out);

	event_format__make_printable("x, __print_dynamic_array(data, sizeof(u8)), (y)", &out);
	EXPECT_STR(out.data,
		   "x, __print_hex(__get_dynamic_array(data), __get_dynamic_array_len(data)), (y)");
}

TEST(other_text_stays_as_it_is)
{
	for (int i = 0; i < 1000; i++) {
		__autofree char *text = random__text("_print(a,) \"\n", 60);
		STRBUF(out);

		event_format__make_printable(text, &out);
		REQUIRE(EXPECT_STR(strbuf__str(&out), text));
	}
}
