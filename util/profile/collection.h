/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_COLLECTION_H
#define PERF_BPF_PROFILE_COLLECTION_H

/*
 * The stacks of one period. A frame in a file is named as it arrives, so that all addresses in a
 * function become one node and the tree stays small. Frames whose names are slow to get, or are
 * not yet written, wait for the period's end: the kernel's, JIT code, and any with --inline.
 */

#include "bpf_skel/stacks.h"
#include "profile/namer.h"
#include "report/id-map.h"

struct collection {
	const struct namer *namer;
	/* At the top its items are the label sets of `named`; below, indexes into `frames`. */
	struct tree tree;
	struct report *named; /* for its frames and label sets alone */
	ARRAY(struct collected_frame) frames;
	struct id_map by_word, by_process, by_name;
	ARRAY(struct frame) unpacked;  /* of the stack at hand */
	struct frame_list early_names; /* for collection__name() */
	bool has_read_runtimes;        /* for those, since the last refresh */
};

void collection__init(struct collection *collection, const struct namer *namer);
void collection__release(struct collection *collection);

/* The node of the stack that follows RECORD. */
u32 collection__add(struct collection *collection, const struct stack_record *record);
/* The node for the same stack as NODE, under NR more labels. See struct report_labels. */
u32 collection__add_fields(struct collection *collection, u32 node, const char *const *values,
			   size_t nr);
/* The node for the stack that is NODE in OTHER. */
u32 collection__copy(struct collection *collection, const struct collection *other, u32 node);
/* Appends the frames of NODE's stack, from the leaf, as frames of `named`. */
void collection__name(struct collection *collection, u32 node, struct frame_list *frames);
/* If that has read a runtime's list of names, has the next call read the list anew. */
void collection__refresh_runtimes(struct collection *collection);
/* Keeps the files that are yet to be named from being dropped. */
void collection__mark_files(const struct collection *collection);
/* Adds all stacks, with their names, to REPORT. Afterwards it can only be copied from. */
void collection__report(struct collection *collection, struct report *report);

#endif
