// SPDX-License-Identifier: GPL-2.0-only
#include "base/cache.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/safe-file.h"

static struct error *make_private_dir(const char *path)
{
	struct stat st;

	TRY(safe_file__make_dirs(path));
	if (lstat(path, &st) < 0)
		return error__errno("cannot use '%s'", path);
	if (!S_ISDIR(st.st_mode) || st.st_uid != geteuid() || (st.st_mode & (S_IWGRP | S_IWOTH)))
		return error__new(EPERM, "'%s' is not a directory that only this user can write",
				  path);
	return NULL;
}

struct error *cache__dir(const char *name, char **path)
{
	const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	__autofree char *root = NULL;
	__autofree char *dir = NULL;

	if (xdg && xdg[0] == '/')
		root = xasprintf("%s/perf-bpf", xdg);
	else if (home && home[0] == '/')
		root = xasprintf("%s/.cache/perf-bpf", home);
	else
		return error__new(ENOENT, "neither XDG_CACHE_HOME nor HOME is set");
	dir = xasprintf("%s/%s", root, name);
	TRY(make_private_dir(root));
	TRY(make_private_dir(dir));
	*path = take_ptr(dir);
	return NULL;
}
