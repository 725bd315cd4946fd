/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_MAPPED_FILE_H
#define PERF_BPF_MACHINE_MAPPED_FILE_H

/*
 * A file that a process has mapped as code. It is opened as soon as the mapping is known, so that
 * it outlasts the process, its mount namespace and its path. It is read when a sample needs it.
 */

#include <sys/stat.h>
#include <uthash.h>

#include "dwarf/inlines.h"
#include "kernel/procfs.h"
#include "symbol/dso.h"
#include "symbol/function-bounds.h"

/* As mappings show it. All zero for the vDSO. */
struct file_id {
	u64 inode;
	u32 major, minor;
};

struct mapped_file {
	struct file_id id;
	char *path;
	int fd;      /* -1 if it could not be opened */
	int root_fd; /* its process's root, if that is not ours; or -1 */
	u64 used_ms, checked_ms;
	bool is_mapped; /* the mark for mapped_files__sweep() */

	/* What follows describes one version of the content, and is set while it is loaded. */
	bool is_loaded;
	u32 number;  /* in frames; 0 if it is not ELF, and so is treated as code in no file */
	u32 runtime; /* the enum runtime_number of the runtime that it holds; or 0 */
	struct stat stat;
	struct dso *dso;         /* or NULL */
	struct inlines *inlines; /* NULL if it has no DWARF, or until `has_sought_inlines` */
	bool has_sought_inlines;
	/* The unwinder owns these two, and they are NULL until it needs the file. */
	struct file_unwinding *unwinding;
	const struct function_bounds *bounds;

	UT_hash_handle by_id, by_number;
};

typedef void mapped_file_fn(struct mapped_file *file, void *arg);

struct mapped_file *mapped_file__new(const struct file_id *id, const char *path) __never_null;
/* It must not be loaded. */
void mapped_file__delete(struct mapped_file *file);

/* Tries each way to the file that PID has at MAP, and accepts only the same inode. */
void mapped_file__open(struct mapped_file *file, pid_t pid, const struct task_mapping *map);
/* Sets `stat` and `dso`. Returns false if the file is open, but is not ELF at all. */
bool mapped_file__read(struct mapped_file *file);
/* Whether the file has been written to since. What was read must not be used then. */
bool mapped_file__has_changed(const struct mapped_file *file);

#endif
