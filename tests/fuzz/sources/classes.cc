// SPDX-License-Identifier: GPL-2.0-only
/* A seed: scopes, templates, inheritance and references. */
long outside(long n);

namespace shop
{
struct Base {
	long count;
	static int made;
};

template <typename T> struct Box : Base {
	T value;
	__attribute__((noinline)) T get(const T &step) const
	{
		return value + step + outside(count);
	}
};
}

struct request : shop::Box<int> {
	enum class Kind : char { plain } kind;
	request *next;
};

long handle(request *r, int n)
{
	auto note = [&](int code) { return r->get(code); };
	long total = note(n);

	total += outside(total);
	return total + note(2);
}
