/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_NEAR_H
#define PERF_BPF_BASE_NEAR_H

/* "Did you mean": keeps the few names closest to one that was mistyped. */

#include "base/error.h"

#define NEAR_NAMES_MAX 4

struct near_names {
	const char *typed; /* borrowed */
	size_t nr;
	struct {
		char *name;
		unsigned int distance;
	} best[NEAR_NAMES_MAX];
};

#define NEAR_NAMES(var, text) \
	__cleanup(near_names__release) struct near_names var = { .typed = (text) }

/* Cheap for a name that is far away, so a whole symbol table can be offered. Copies NAME. */
void near_names__offer(struct near_names *near, const char *name);
/* The same, but it is PART of NAME that is compared. */
void near_names__offer_by(struct near_names *near, const char *name, const char *part);
/* Adds a hint to ERR if any name was close. */
struct error *near_names__hint(const struct near_names *near, struct error *err) __must_check;
void near_names__release(struct near_names *near);

/* Whether a slip of the fingers, or letter case, could turn MEANT into TYPED. */
bool near_names__is_close(const char *typed, const char *meant);

#endif
