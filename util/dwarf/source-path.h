/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_SOURCE_PATH_H
#define PERF_BPF_DWARF_SOURCE_PATH_H

/* The paths of source files, and the patterns that users give for them. Text only. */

#include "base/compiler.h"
#include "base/strbuf.h"

/* Whether PATTERN, a path or a glob, gives whole components at the end of PATH. */
bool source_path__matches(const char *path, const char *pattern);
/* A quick test that is false only if no path that ends in the file NAME can match. */
bool source_path__may_match(const char *name, const char *pattern);
const char *source_path__base(const char *path);

/* Whether TEXT ends as the name of a source file does. */
bool source_path__has_source_suffix(const char *text);

/* Changes from the directory PATH as `cd MORE` would. */
void source_path__append(struct strbuf *path, const char *more);

#endif
