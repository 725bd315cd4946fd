// SPDX-License-Identifier: GPL-2.0-only
#include "base/search-path.h"

void search_path__expand(const char *dirs, const char *name, enum empty_entry empty,
			 struct strlist *paths)
{
	__autofree char *copy = xstrdup(dirs);
	char *rest = copy;

	if (strchr(name, '/')) {
		strlist__add(paths, name);
		return;
	}
	for (const char *dir; (dir = strsep(&rest, ":"));) {
		if (*dir || empty == EMPTY_IS_CWD)
			array__add(paths, xasprintf("%s/%s", *dir ? dir : ".", name));
	}
}
