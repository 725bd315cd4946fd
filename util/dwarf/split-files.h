/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_SPLIT_FILES_H
#define PERF_BPF_DWARF_SPLIT_FILES_H

/*
 * With -gsplit-dwarf, a program keeps only a skeleton of each unit. This finds the file that has
 * the rest: the program's .dwp package, or else the .dwo or object file that the skeleton names.
 */

#include <elfutils/libdw.h>

#include "base/text.h"
#include "dwarf/package.h"

struct split_files {
	/* Set by the caller, and borrowed. */
	const char *root;               /* as in base/foreign-file.h */
	int dwarf_fd;                   /* the file that has the skeletons */
	const struct elf_file *program; /* the file that has the code; or NULL */

	/* Filled when the first unit is asked for. */
	struct strlist paths; /* of the two files above */
	bool has_searched;
	struct dwarf_package *package;
	char *package_path;
};

void split_files__release(struct split_files *files);
/* Returns a descriptor of a plain .dwo file with SKELETON's unit, or -1. Faults draw a warning. */
int split_files__open(struct split_files *files, Dwarf_CU *skeleton);
/* Says which files should have had SKELETON's unit. The caller frees the text. */
char *split_files__describe_missing(const struct split_files *files, Dwarf_CU *skeleton);

#endif
