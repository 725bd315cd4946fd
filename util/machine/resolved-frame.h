/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_RESOLVED_FRAME_H
#define PERF_BPF_MACHINE_RESOLVED_FRAME_H

#include "base/compiler.h"
#include "bpf_skel/frame.h"

struct mapped_file;

/* What is known of one frame, or of one function that was inlined in it. Strings are borrowed. */
struct resolved_frame {
	const char *function; /* as the symbol table or the runtime spells it; or NULL */
	u64 offset;           /* of the address from the function's start, if it has a symbol */
	const char *source;   /* or NULL */
	u32 line;             /* or 0 */
	bool is_inlined;

	/* The module. An address is FRAME_FILE here if it turned out to be in one. */
	enum frame_kind kind;
	const struct mapped_file *file; /* for FRAME_FILE; NULL if it has been dropped or changed */
	u64 file_off;
	const char *runtime_module; /* where a runtime takes its names from; or NULL */
};

#endif
