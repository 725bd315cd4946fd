/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_COLLECTION_H
#define PERF_BPF_PROFILE_COLLECTION_H

/*
 * The stacks of one period. A frame in a file is named as it arrives, so that all addresses in a
 * function become one node and the tree stays small. Frames whose names are slow to get, or are
 * not yet written, wait for the period's end: the kernel's, JIT code, and any with --inline.
 */

#include "profile/namer.h"
#include "report/id-map.h"

struct collection {
	struct namer *namer;
	struct tree tree;     /* its labels are places in `labels` */
	struct report *named; /* for its frames alone */
	ARRAY(struct label) labels;
	struct id_map by_frame, by_named;
};

void collection__init(struct collection *collection, struct namer *namer);
void collection__release(struct collection *collection);

/* The node of the stack that follows RECORD. */
u32 collection__add(struct collection *collection, const struct stack_record *record);
/* The node for the stack that is NODE in OTHER. */
u32 collection__copy(struct collection *collection, const struct collection *other, u32 node);
/* Keeps the files that are yet to be named from being dropped. */
void collection__mark_binaries(const struct collection *collection);
/* Adds all stacks, with their names, to REPORT. */
void collection__report(const struct collection *collection, struct report *report);

#endif
