/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_TABLE_MAPS_H
#define PERF_BPF_UNWIND_TABLE_MAPS_H

/* The unwind tables of the machine's files, in our memory and in the BPF programs' maps. */

#include "machine/files.h"
#include "machine/spaces.h"
#include "unwind/programs.h"
#include "unwind/table.h"

struct table_maps {
	struct mapped_files *files;
	const struct stack_programs *programs; /* NULL if stacks are only replayed */
	u32 next_node;
	u64 swept_ms;
};

/* FILES and PROGRAMS are borrowed. MAPS must not move. */
void table_maps__init(struct table_maps *maps, struct mapped_files *files,
		      const struct stack_programs *programs);
/* Leaves the BPF maps as they are, since they are about to go as a whole. */
void table_maps__release(struct table_maps *maps);

/* Builds the file's table unless that is done and current, and makes it known to the programs. */
void table_maps__load(struct table_maps *maps, struct mapped_file *file);
/*
 * The programs met the file KEY, which user space takes for FILE or knows nothing of (NULL).
 * Returns the loaded file that they find from now on: a stand-in if FILE was not the one.
 */
struct mapped_file *table_maps__supply(struct table_maps *maps, struct mapped_file *file,
				       const struct file_key *key);
/*
 * A table goes with its file. This is for a machine that keeps old files for their names: now and
 * then, it drops the tables that no process has had a use for lately.
 */
void table_maps__sweep(struct table_maps *maps, struct spaces *spaces);
/* The rule is UNWIND_NO_RULE if the file has no table. */
struct unwind_rule file_unwinding__rule(const struct file_unwinding *unwinding, u32 file_off);

#endif
