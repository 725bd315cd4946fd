/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_GLOB_H
#define PERF_BPF_LOADER_QUERY_GLOB_H

/*
 * A glob as an automaton that fits in a word. Bit N of the state says that the first N elements,
 * stars aside, can have matched. It starts as 1, and each character C takes it to
 *
 *   (state << 1 & accepts[C]) | (state & stars)
 */

#include "base/array.h"
#include "base/error.h"

#define GLOB_MAX_ELEMENTS 63

struct glob {
	u64 accepts[256];
	u64 stars;
	u64 final; /* the bit that is set at the end of a text that matches */
};

/* Knows *, ?, [a-z], [!a-z] and backslash. */
struct error *glob__compile(struct glob *glob, const char *pattern);

/* The BPF maps that hold the `accepts` of a query's globs. */
struct glob_map {
	const char *pattern; /* borrowed */
	int fd;
};

DEFINE_ARRAY(glob_maps, struct glob_map);

/* Creates the map of PATTERN, unless it has one. */
struct error *glob_maps__add(struct glob_maps *maps, const char *pattern);
/* Returns -1 if it has none yet. */
int glob_maps__fd(const struct glob_maps *maps, const char *pattern);
void glob_maps__release(struct glob_maps *maps);

#endif
