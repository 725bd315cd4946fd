// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <sys/un.h>

#include "../lib/harness.h"
#include "base/json.h"
#include "base/text.h"
#include "print/value.h"

static const struct value_type counted = { VALUE_USER_STRING, 8, STRING_COUNTED };

#define PARTS(...)                                              \
	.parts = { .v = (struct value_layout[]){ __VA_ARGS__ }, \
		   .nr = ARRAY_SIZE(((struct value_layout[]){ __VA_ARGS__ })) }
#define PART(kind_, name_, byte, size, ...)                                  \
	{                                                                    \
		.kind = (kind_), .name = (name_), .first_bit = 8UL * (byte), \
		.nr_bits = 8UL * (size), __VA_ARGS__                         \
	}
#define INT(name, byte, size) PART(LAYOUT_NUMBER, name, byte, size, .is_signed = true)

static bool last_was_cut;

/* The text lasts until the next call. */
static const char *show(enum notation notation, const struct value_style *style, const void *data,
			size_t size, bool is_cut)
{
	static struct strbuf out;
	__autofree char *copy = xmalloc(size + 1);

	memcpy(copy, data, size);
	copy[size] = is_cut;
	strbuf__truncate(&out, 0);
	last_was_cut =
		value_printer__print(&(struct value_printer){ .out = &out, .notation = notation },
				     counted, style, copy, size + 1);
	return strbuf__str(&out);
}

static const char *show_as(enum notation notation, enum value_display display, const void *data,
			   size_t size, bool is_cut)
{
	return show(notation, &(struct value_style){ .display = display }, data, size, is_cut);
}

static const char *show_layout(enum notation notation, struct value_layout *layout,
			       const void *data, size_t size)
{
	return show(notation, &(struct value_style){ .display = SHOW_LAYOUT, .layout = layout },
		    data, size, false);
}

TEST(counted_text_has_its_nuls_and_says_where_it_was_cut)
{
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_PLAIN, "é\0b", 4, false), "\"é\\x00b\"");
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_PLAIN, "", 0, false), "\"\"");
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_PLAIN, "ab", 2, true), "\"ab\"...");
	EXPECT_STR(show_as(NOTATION_BARE, SHOW_PLAIN, "ab", 2, true), "ab...");
	EXPECT_STR(show_as(NOTATION_JSON, SHOW_PLAIN, "ab", 2, true), "\"ab\"");
	EXPECT(last_was_cut);
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_BYTES, "\x16\3GET é\r\n", 10, false),
		   "\"\\x16\\x03GET \\xc3\\xa9\\r\\n\"");
}

TEST(every_byte_comes_back_from_json)
{
	for (int round = 0; round < 2000; round++) {
		size_t size = random__below(12);
		STRBUF(expected);
		u8 bytes[12];

		for (size_t i = 0; i < size; i++) {
			bytes[i] = round % 2 ? random__u64() :
					       (u8) "\\xu0\"\xc3\xa9"[random__below(8)];
			if (bytes[i] >= 0x80)
				strbuf__addch(&expected, (char)(0xc0 | bytes[i] >> 6));
			strbuf__addch(&expected,
				      (char)(bytes[i] & (bytes[i] >= 0x80 ? 0xbf : 0xff)));
		}
		JSON(parsed,
		     json_tokener_parse(show_as(NOTATION_JSON, SHOW_BYTES, bytes, size, false)));

		REQUIRE(EXPECT_EQ(json_object_get_string_len(parsed), expected.len));
		REQUIRE(EXPECT(!memcmp(json_object_get_string(parsed), strbuf__str(&expected),
				       expected.len)));
	}
}

TEST(a_list_keeps_its_empty_strings)
{
	EXPECT_STR(show_as(NOTATION_JSON, SHOW_LIST, "ls\0\0a b", 8, false),
		   "[\"ls\",\"\",\"a b\"]");
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_LIST, "ls\0-", 4, true), "[\"ls\",\"-\"]...");
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_LIST, "", 0, false), "[]");
}

#define SOCKET(address, size) show_as(NOTATION_TEXT, SHOW_SOCKET_ADDRESS, address, size, false)

TEST(addresses_are_written_as_ss_writes_them)
{
	const struct sockaddr_in in = { AF_INET, htons(80), { htonl(0x0a000001) }, { 0 } };
	const struct sockaddr_in6 in6 = { AF_INET6, htons(443), 0, IN6ADDR_LOOPBACK_INIT, 7 };
	const struct sockaddr_in6 local = { AF_INET6, htons(22), 0, { { { 0xfe, 0x80 } } }, 7 };
	const struct sockaddr_un path = { AF_UNIX, "/run/a b" }, abstract = { AF_UNIX, "\0bus" };
	STRBUF(out);

	value_printer__print(&(struct value_printer){ .out = &out, .notation = NOTATION_JSON },
			     (struct value_type){ .kind = VALUE_HEX, .size = 4 },
			     &(struct value_style){ .display = SHOW_IP }, &in.sin_addr, 4);
	EXPECT_STR(out.data, "\"10.0.0.1\"");
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_IP, &in6.sin6_addr, 16, false), "::1");
	EXPECT_STR(SOCKET(&in, sizeof(in)), "10.0.0.1:80");
	EXPECT_STR(SOCKET(&in6, sizeof(in6)), "[::1]:443");
	EXPECT_STR(SOCKET(&local, sizeof(local)), "[fe80::%7]:22");
	EXPECT_STR(SOCKET(&path, sizeof(path)), "\"/run/a b\"");
	EXPECT_STR(SOCKET(&abstract, sizeof(abstract)), "\"@bus\"");
	EXPECT_STR(SOCKET(&(sa_family_t){ AF_NETLINK }, 2), "AF_NETLINK");
	EXPECT_STR(SOCKET(&in, 4), "\"\\x02\\x00\\x00P\"");
	EXPECT_STR(show_as(NOTATION_TEXT, SHOW_SOCKET_ADDRESS, &path, 6, true), "\"/run\"...");
}

TEST(a_struct_shows_each_kind_of_member)
{
	const struct sample_struct {
		int hidden, id;
		void *next;
		double load;
		char name[4];
		short pair[2];
		int low : 3;
		unsigned int mode : 7;
		union {
			u8 byte;
			u16 half;
		};
	} value = { 1, -2, (void *)0x1000, 0.5, "abcd", { 3, -4 }, -3, 65, { .half = 258 } };
	struct value_layout layout =
		PART(LAYOUT_STRUCT, NULL, 0, sizeof(value),
		     PARTS(PART(LAYOUT_STRUCT, NULL, 0, 4, PARTS(INT("id", 0, 4))), INT("id", 4, 4),
			   PART(LAYOUT_NUMBER, "next", 8, 8),
			   PART(LAYOUT_NUMBER, "load", 16, 8, .style.float_size = 8),
			   PART(LAYOUT_CHARS, "name", 24, 4),
			   PART(LAYOUT_ARRAY, "pair", 28, 4, PARTS(INT(NULL, 0, 2))),
			   { LAYOUT_NUMBER, "low", 256, 3, .is_signed = true },
			   { LAYOUT_NUMBER, "mode", 259, 7,
			     .style.names = { &(struct enumerator){ "WRITE", 65 }, 1, 1 } },
			   PART(LAYOUT_STRUCT, NULL, offsetof(struct sample_struct, half), 2,
				PARTS(INT("byte", 0, 1), INT("half", 0, 2)))));

	EXPECT_STR(show_layout(NOTATION_TEXT, &layout, &value, sizeof(value)),
		   "{id#2=1 id=-2 next=0x1000 load=0.5 name=\"abcd\" pair=[3,-4] low=-3 mode=WRITE "
		   "byte=2 half=258}");
	EXPECT_STR(
		show_layout(NOTATION_JSON, &layout, &value, sizeof(value)),
		"{\"id#2\":1,\"id\":-2,\"next\":4096,\"load\":0.5,\"name\":\"abcd\",\"pair\":[3,-4],"
		"\"low\":-3,\"mode\":\"WRITE\",\"byte\":2,\"half\":258}");
	EXPECT(!last_was_cut);
	EXPECT_STR(show_layout(NOTATION_TEXT, &layout, &value, 31),
		   "{id#2=1 id=-2 next=0x1000 load=0.5 name=\"abcd\" pair=[3]}...");
}

TEST(a_rust_enum_shows_its_variant)
{
	struct value_layout choice =
		PART(LAYOUT_VARIANT, NULL, 0, 3, .tag_nr_bits = 8,
		     PARTS(PART(LAYOUT_STRUCT, "None", 0, 3, .has_tag = true, .tag = (u64)-1),
			   PART(LAYOUT_STRUCT, "Pair", 0, 3, .has_tag = true, .tag = 1,
				PARTS(INT("__0", 1, 1), INT("__1", 2, 1))),
			   PART(LAYOUT_STRUCT, "Some", 0, 3, PARTS(INT("__0", 0, 1))),
			   PART(LAYOUT_STRUCT, "Move", 0, 3, .has_tag = true, .tag = 2,
				PARTS(INT("x", 1, 1)))));
	struct value_layout list = PART(LAYOUT_ARRAY, NULL, 0, 0, .parts = { &choice, 1, 1 });
	const s8 values[] = { -1, 0, 0, 1, 2, 3, 5, 0, 0, 2, 7, 0 };

	EXPECT_STR(show_layout(NOTATION_TEXT, &list, values, sizeof(values)),
		   "[None,Pair(2,3),Some(5),Move{x=7}]");
	EXPECT_STR(show_layout(NOTATION_JSON, &list, values, sizeof(values)),
		   "[\"None\",{\"Pair\":[2,3]},{\"Some\":5},{\"Move\":{\"x\":7}}]");
}

TEST(a_member_without_bytes_is_an_empty_struct)
{
	struct value_layout layout =
		PART(LAYOUT_STRUCT, NULL, 0, 1, PARTS(PART(LAYOUT_BYTES, "unit", 1, 0)));

	EXPECT_STR(show_layout(NOTATION_TEXT, &layout, "x", 1), "{unit={}}");
}

TEST(the_text_of_a_member_follows_the_struct)
{
	struct value_layout layout =
		PART(LAYOUT_STRUCT, NULL, 0, 3,
		     PARTS(PART(LAYOUT_TEXT, "whole", 0, 1, .copy_offset = 3),
			   PART(LAYOUT_TEXT, "cut", 1, 1, .copy_offset = 7),
			   PART(LAYOUT_TEXT, "unread", 2, 1, .copy_offset = 10)));
	const char bytes[] = "---\3ab\0\2c\1";

	EXPECT_STR(show_layout(NOTATION_TEXT, &layout, bytes, sizeof(bytes)),
		   "{whole=\"ab\" cut=\"c\"... unread=(fault)}");
	EXPECT_STR(show_layout(NOTATION_JSON, &layout, bytes, sizeof(bytes)),
		   "{\"whole\":\"ab\",\"cut\":\"c...\",\"unread\":null}");
	EXPECT(last_was_cut);
}
