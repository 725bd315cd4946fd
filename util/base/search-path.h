/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_SEARCH_PATH_H
#define PERF_BPF_BASE_SEARCH_PATH_H

/* Where to look for a file, given a list of directories such as $PATH. */

#include "base/text.h"

/* What an empty entry of the list stands for. */
enum empty_entry {
	EMPTY_IS_IGNORED,
	EMPTY_IS_CWD, /* as for execvp() */
};

/*
 * Appends the paths to try, in order: NAME in each of DIRS, which colons separate, or NAME alone if
 * it has a slash. The caller decides which will do, and under whose root.
 */
void search_path__expand(const char *dirs, const char *name, enum empty_entry empty,
			 struct strlist *paths);

#endif
