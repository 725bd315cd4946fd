// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/library-name.h"

#include <ctype.h>

#include "base/text.h"

/* Of the hash that auditwheel adds to the name of a library that it bundles. */
#define HASH_DIGITS 8

/* musl's dynamic linker is its C library too. */
static const char *usual_name(const char *file)
{
	return text__after(file, "ld-musl-") || text__after(file, "libc.musl-") ? "libc.so" : file;
}

static bool starts_version(const char *rest)
{
	return rest[0] == '-' &&
	       (isdigit((u8)rest[1]) || strspn(rest + 1, "0123456789abcdef") == HASH_DIGITS);
}

static bool matches(const char *name, const char *file)
{
	const char *bare = text__after(file, "lib");
	const char *rest = text__after(file, name) ?: bare ? text__after(bare, name) : NULL;

	if (!rest || !strstr(file, ".so"))
		return false;
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	if (starts_version(rest))
		rest = strstr(rest, ".so") ?: rest;
	return streq(rest, ".so") || text__after(rest, ".so.");
}

bool library_name__matches(const char *name, const char *file)
{
	return matches(name, file) || matches(name, usual_name(file));
}

/* The length of what comes before the version; 0 if FILE is not named as a library is. */
static size_t stem_length(const char *file)
{
	const char *suffix = strstr(file, ".so"), *at = file;

	if (!suffix || (suffix[3] && suffix[3] != '.'))
		return 0;
	while (at < suffix && !starts_version(at))
		at++;
	return at - file;
}

bool library_name__is_version(const char *a, const char *b)
{
	size_t len;

	a = usual_name(a);
	b = usual_name(b);
	len = stem_length(a);
	return streq(a, b) || (len && len == stem_length(b) && strncmp(a, b, len) == 0);
}
