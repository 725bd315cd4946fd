/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_PASSING_H
#define PERF_BPF_PROBE_VAR_PASSING_H

/* Describes DWARF types to the calling convention of arch/abi.h. */

#include "arch/abi.h"
#include "dwarf/type.h"
#include "probe/code/source-site.h"

/* The caller releases it. */
struct abi_shape type__abi_shape(struct type *type);

/*
 * The parameter that the calling convention makes integer argument NUMBER, from 1. The caller
 * frees the name. NULL if there is none, or if that takes more than counting.
 */
char *parameter__by_number(struct debuginfo *info, const struct source_site *site,
			   unsigned int number);

#endif
