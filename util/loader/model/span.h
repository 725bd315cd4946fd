/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_SPAN_H
#define PERF_BPF_LOADER_MODEL_SPAN_H

/*
 * One event that has several places: the starts of a span, and its ends. Each side is a program
 * with hooks of its own. A start is always a query, whose filter says which hits start a span.
 */

#include "loader/model/hook-list.h"
#include "loader/shared/span-store.h"
#include "probe/model/span-key.h"

struct program;

struct span {
	ARRAY(struct program *) programs; /* the starts, and then the ends */
	/* The rest is there once it has been resolved. */
	struct hook_list hooks; /* those of its programs, in their order, but for entries */
	struct hook *first_end; /* it stands for the whole event */
	char *name;             /* "SYSTEM:NAME" */
	struct span_key key;
	struct probe_event *kept; /* its arguments are the values that a start keeps */
	struct span_store store;
};

struct span *span__new(void);
/* Leaves its programs and hooks alone. */
void span__delete(struct span *span);

#endif
