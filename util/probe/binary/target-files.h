/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_TARGET_FILES_H
#define PERF_BPF_PROBE_BINARY_TARGET_FILES_H

/*
 * The programs and libraries that the target is known to use: what its processes have mapped, and
 * what the dynamic linker is going to load for its command. Only their headers are read at first.
 */

#include "probe/model/request.h"
#include "symbol/symtab.h"

struct target_file {
	struct elf_file *elf; /* its path is the one that the target knows */
	char *root;           /* see base/foreign-file.h */
	struct stat st;

	/* Private. */
	u64 mapped_inode;
	struct symtab exports;
	bool has_read_exports;
};

/* One program and its libraries, in the order in which the linker looks up a symbol. */
struct linked_program {
	ARRAY(struct target_file *) files;
	size_t nr_direct; /* the later ones are only needed by other libraries of a command */
	bool is_ordered;  /* false if the order of the libraries could not be read */
	bool is_launcher; /* these programs come last; see struct launch */
};

/* A zeroed one has not been listed. */
struct target_files {
	ARRAY(struct linked_program) programs;
	ARRAY(struct target_file *) all;
	char *foreign; /* says that one of the files is 32-bit, or for another machine; or NULL */
	bool is_listed;
};

/* Does nothing the second time. PID, if not 0, stands in for a target without processes. */
void target_files__list(struct target_files *files, const struct probe_target *target, pid_t pid);
void target_files__release(struct target_files *files);

/* Its dynamic symbols, sorted. */
const struct symtab *target_file__exports(struct target_file *file);
/* For messages and for exec=: "libc" for a library, and the path of a program. To be freed. */
char *target_file__short_name(const struct target_file *file);

#endif
