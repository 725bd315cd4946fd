/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_RESOLVE_H
#define PERF_BPF_MACHINE_RESOLVE_H

/* From a frame to its function, module and source line. Every command names code by this. */

#include "machine/machine.h"

/* For an address that belongs to no particular moment. */
#define MACHINE_LATEST UINT64_MAX

struct code_point {
	struct frame frame;
	pid_t pid;
	u64 time_ns;
	bool is_return; /* the address follows a call, and so may lie just past its function */
};

/* The ways in which commands differ. */
struct naming {
	/*
	 * Samples are named as they come. A user address is then looked up in its process's
	 * mappings, and a list that lacks a name is read again. Otherwise frames come from the
	 * unwinder, which has found their files, and lists last until machine__expire_names().
	 */
	bool is_live;
	/* A symbol without a size ends where the CFI says that the next function starts. */
	bool bounds_symbols;
	bool with_inlines;
};

/*
 * Sets FRAMES to the function at AT, and then those inlined there, outermost first. Returns their
 * number, which is at least 1. They are valid until the machine is used again.
 */
size_t machine__resolve(struct machine *machine, const struct code_point *at,
			const struct naming *naming, const struct resolved_frame **frames);
/* The file that has the user address at AT, and its offset there; or NULL. Reads no file. */
struct mapped_file *machine__locate(const struct machine *machine, const struct code_point *at,
				    u64 *file_off);

#endif
