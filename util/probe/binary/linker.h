/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_LINKER_H
#define PERF_BPF_PROBE_BINARY_LINKER_H

/*
 * Finds libraries by the rules of a program's own dynamic linker, glibc's or musl's. Unlike ldd, it
 * only reads files: nothing of the target's is run.
 */

#include "base/text.h"

struct linker_env {
	int root_fd;         /* see base/foreign-file.h */
	const char *program; /* its path; or NULL for one that names no directories of its own */
	const char *library_path, *preload; /* LD_LIBRARY_PATH and LD_PRELOAD; they may be empty */
};

/* NAME is a short name: see symbol/library-name.h. These append paths. */
/* Those of the libraries that the program loads when it starts. */
void linker__find_needed(const struct linker_env *env, const char *name, struct strlist *paths);
/* Those in the first place that has any, of the places where its dlopen() would look. */
void linker__find_available(const struct linker_env *env, const char *name, struct strlist *paths);

/*
 * Appends the paths of all the libraries that the program loads when it starts, in the order in
 * which a symbol is looked up. Returns how many of the first are preloaded or named by the program.
 */
size_t linker__list_loaded(const struct linker_env *env, struct strlist *paths);

/* Whether PATH is directly in a directory where some distribution keeps its libraries. */
bool linker__is_in_standard_dir(const char *path);

#endif
