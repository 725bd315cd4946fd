/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_PASSING_H
#define PERF_BPF_PROBE_VAR_PASSING_H

/* How the calling convention of C and C++ passes and returns a type. */

#include "dwarf/type.h"
#include "probe/code/source-site.h"

/* For a result. An argument differs only in that what is in memory may be on the stack. */
struct passing {
	enum {
		PASSING_REGISTERS,
		PASSING_MEMORY, /* the caller gives its address, before the first argument */
		PASSING_OTHER,  /* as a vector or a long double, or compilers disagree */
	} kind;
	bool is_integer[2]; /* each word: else it is in a vector register */
};

struct passing type__passing(struct type *type);

/*
 * The parameter that the calling convention makes integer argument NUMBER, from 1. The caller
 * frees the name. NULL if there is none, or if that takes more than counting.
 */
char *parameter__by_number(struct debuginfo *info, const struct source_site *site,
			   unsigned int number);

#endif
