/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_BUNDLE_H
#define PERF_BPF_LOADER_CODEGEN_BUNDLE_H

/*
 * Sites that share one tracefs event or link, and so one copy of the program. The kernel takes
 * about 0.1 s to close each event, so there should be few. Sites whose arguments are in different
 * places can still share one if the prologue can tell them apart, which it does by the low bits of
 * their addresses: those are the same wherever a file is mapped.
 */

#include "loader/asm/insn.h"
#include "probe/model/probe-event.h"

struct bundle_key {
	u16 low_bits;
	u16 variant;
};

struct bundle {
	ARRAY(const struct probe_site *) sites;
	/* One site for each way to fetch the arguments. The first is for sites without a key. */
	ARRAY(const struct probe_site *) variants;
	ARRAY(struct bundle_key) keys;
	bool at_entry; /* its chains lack the caller; only with BUNDLE_BY_ENTRY */
	bool is_linked, in_kernel;
	u32 rank;                                  /* of all its sites */
	bool is_retprobe, is_paired, has_no_entry; /* see struct return_site */
	struct lead_out lead_out; /* if they change the frame, all sites have these updates */

	/* For the loader. */
	int prog_fd, prefault_fd; /* or -1 */
	char *event;              /* its name in tracefs; NULL until it has a probe */
	u32 event_id;
	int link_fd; /* of kprobes, to ask for their misses; or -1 */
};

DEFINE_ARRAY(bundles, struct bundle);

enum bundle_flags {
	BUNDLE_BY_ENTRY = 1,    /* keep apart the sites whose chains lack the caller */
	BUNDLE_ONE_VARIANT = 2, /* no bundle has more */
	BUNDLE_DISTINCT = 4,    /* no two user sites of a bundle have the same low bits */
};

/*
 * A function and the inlined instances at its start have one address, and each gets a hit there. A
 * site's rank is the number of earlier sites with its address, or with its offset in another
 * version of the file. Returns a new array, with a rank for each site.
 */
u32 *sites__rank(const struct probe_event *probe);

/* LINKED, unless it is NULL, says for each site whether it goes on a link. */
void bundles__make(struct bundles *bundles, const struct probe_event *probe, unsigned int flags,
		   const bool *linked);
bool bundles__have_ranks(const struct bundles *bundles);
void bundles__close_links(struct bundles *bundles);
void bundles__release(struct bundles *bundles);

typedef void bundle_variant_fn(struct insns *code, const struct probe_site *variant,
			       const void *arg);
/* Emits code that runs what FN emits for the variant of the site that was hit. It uses R0 to R5. */
void bundle__emit_dispatch(const struct bundle *bundle, struct insns *code, enum insn_reg ctx,
			   bundle_variant_fn *fn, const void *arg);

#endif
