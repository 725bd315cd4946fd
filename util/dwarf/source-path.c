// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/source-path.h"

#include <fnmatch.h>
#include <string.h>

#include "base/strbuf.h"
#include "base/text.h"

void source_path__append(struct strbuf *path, const char *more)
{
	if (*more == '/') {
		strbuf__truncate(path, 0);
		strbuf__addch(path, '/');
	}
	while (*(more += strspn(more, "/"))) {
		const char *last = source_path__base(strbuf__str(path));
		size_t len = strcspn(more, "/");

		if (len == 2 && !strncmp(more, "..", len) && *last && !streq(last, "..")) {
			size_t kept = last - path->data;

			strbuf__truncate(path, kept > 1 ? kept - 1 : kept);
		} else if (len != 1 || *more != '.') {
			if (*last)
				strbuf__addch(path, '/');
			strbuf__add(path, more, len);
		}
		more += len;
	}
}

const char *source_path__base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool source_path__may_match(const char *name, const char *pattern)
{
	name = source_path__base(name);
	pattern = source_path__base(pattern);
	return streq(name, pattern) || (text__is_glob(pattern) && !fnmatch(pattern, name, 0));
}

bool source_path__matches(const char *path, const char *pattern)
{
	STRBUF(plain);

	source_path__append(&plain, pattern);
	pattern = strbuf__str(&plain);
	while (text__after(pattern, "../"))
		pattern += strlen("../");
	for (const char *tail = path; tail; tail = strchr(tail, '/'), tail += !!tail)
		if (streq(tail, pattern) || !fnmatch(pattern, tail, FNM_PATHNAME))
			return true;
	return false;
}

bool source_path__has_source_suffix(const char *text)
{
	static const char *const extensions[] = {
		"c",   "h",   "cc",  "cp",  "cpp", "cxx", "c++", "C",   "H",   "hh",  "hpp",  "hxx",
		"h++", "tcc", "ipp", "inl", "inc", "def", "rs",  "go",  "s",   "S",   "asm",  "y",
		"l",   "m",   "mm",  "cu",  "d",   "f",   "f90", "F90", "zig", "adb", "pyx",  "xs",
		"f95", "f03", "f08", "F95", "F03", "F08", "for", "ads", "pas", "pp",  "cppm", "ixx",
	};
	const char *dot = strrchr(text, '.');

	for (size_t i = 0; dot && i < ARRAY_SIZE(extensions); i++) {
		if (streq(dot + 1, extensions[i]))
			return true;
	}
	return false;
}
