// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/names.h"
#include "../lib/harness.h"
#include "base/alloc.h"
#include "dwarf/lines.h"
#include "dwarf/source-path.h"

TEST(what_is_left_out_is_not_compared)
{
	const char *full = "ns::Box<std::pair<int, long> >::get[abi:cxx11](char const*, int) const";

	EXPECT(source_name__match("ns::Box::get", full) == NAME_MATCHES_WHOLE);
	EXPECT(source_name__match("ns::Box<std::pair<int,long>>::get", full) == NAME_MATCHES_WHOLE);
	EXPECT(source_name__match("get(const char *, int)", full) == NAME_MATCHES_TAIL_UNQUALIFIED);
	EXPECT(source_name__match("Box::get(const char *, int) const", full) == NAME_MATCHES_TAIL);
	EXPECT(source_name__match("get(char *, int)", full) == NAME_DIFFERS);
	EXPECT(source_name__match("ns::Box<*>::get", full) == NAME_MATCHES_WHOLE);
	EXPECT(source_name__match("Box<int>::get", full) == NAME_DIFFERS);
	EXPECT(source_name__match("ox::get", full) == NAME_DIFFERS);
	EXPECT(source_name__match("::get", full) == NAME_DIFFERS);
}

TEST(the_signs_of_an_operator_are_not_brackets_or_globs)
{
	EXPECT(source_name__match("V::operator<", "V::operator<(V const&)") == NAME_MATCHES_WHOLE);
	EXPECT(source_name__match("V::operator<", "V::operator<<(int)") == NAME_DIFFERS);
	EXPECT(source_name__match("operator ns::T", "V::operator ns::T() const"));
	EXPECT(!source_name__match("T", "V::operator ns::T() const"));
	EXPECT(source_name__match("V::operator()", "V::operator()(int)") == NAME_MATCHES_WHOLE);
	EXPECT(source_name__match("V::operator*", "V::operator+(int)") == NAME_DIFFERS);
	EXPECT(!source_name__is_glob("f(char *)"));
	EXPECT(!source_name__is_glob("main.(*T).Get"));
	EXPECT(source_name__is_glob("ns::*"));
}

TEST(a_rust_method_goes_by_its_type)
{
	EXPECT(source_name__match("T::fmt", "<a::T as core::fmt::Debug>::fmt") ==
	       NAME_MATCHES_TAIL);
	EXPECT(source_name__match("a::T::new", "<a::T>::new") == NAME_MATCHES_WHOLE);
	EXPECT(source_name__match("a::f<u8>", "a::f::<u8>") == NAME_MATCHES_WHOLE);
}

TEST(a_path_matches_in_whole_components)
{
	EXPECT(source_path__matches("/src/fs/open.c", "./fs//open.c"));
	EXPECT(source_path__matches("/src/fs/open.c", "/src/fs/open.c"));
	EXPECT(source_path__matches("/src/fs/open.c", "fs/op*.c"));
	EXPECT(!source_path__matches("/src/fs/open.c", "s/open.c"));
	EXPECT(!source_path__matches("/src/fs/open.c", "/fs/open.c"));
}

TEST(any_text_matches_itself)
{
	static const char *const parts[] = { "a", "::", "<", ">", "(",        ")",     " ",
					     ",", "[",  "]", "{", "operator", "const", " as " };

	for (int i = 0; i < 20000; i++) {
		__autofree char *name = xstrdup("f");

		for (u64 nr = random__below(8); nr; nr--) {
			__autofree char *shorter = name;

			name = xasprintf("%s%s", shorter, parts[random__below(ARRAY_SIZE(parts))]);
		}
		free(source_name__last(name));
		EXPECT(source_name__len(name) <= strlen(name));
		EXPECT(source_name__is_glob(name) || source_name__match(name, name));
	}
}
