/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_MAPPED_FILE_H
#define PERF_BPF_MACHINE_MAPPED_FILE_H

/*
 * A file that a process has mapped as code. It is opened as soon as the mapping is known, so that
 * it outlasts the process, its mount namespace and its path. It is read when a sample needs it.
 */

#include <sys/stat.h>
#include <uthash.h>

#include "bpf_skel/stacks.h"
#include "kernel/procfs.h"
#include "symbol/dso.h"
#include "unwind/table.h"

/* As mappings show it. All zero for the vDSO. */
struct file_id {
	u64 inode;
	u32 major, minor;
};

/* An unwind table that is in the kernel too. Copies of one build share it. */
struct shared_table {
	struct unwind_table table;
	u32 first_node;
	unsigned int nr_users;
};

struct mapped_file {
	struct file_id id;
	char *path;
	int fd;      /* -1 if it could not be opened */
	int root_fd; /* its process's root, if that is not ours; or -1 */
	u64 used_ms;
	bool is_mapped; /* for the garbage collector */

	/* What follows describes one version of the content, and is set while it is loaded. */
	bool is_loaded, has_key;
	u32 number; /* in frames; 0 if it is not ELF, and so is treated as JIT code */
	struct file_key key;
	struct stat stat;
	struct dso *dso;             /* or NULL */
	struct shared_table *shared; /* or NULL */

	UT_hash_handle by_id, by_number;
};

struct mapped_file *mapped_file__new(const struct file_id *id, const char *path) __never_null;
void mapped_file__delete(struct mapped_file *binary);

/* Tries each way to the file that PID has at MAP, and accepts only the same inode. */
void mapped_file__open(struct mapped_file *binary, pid_t pid, const struct task_mapping *map);
/* Sets `stat` and `dso`. Returns false if the file is open, but is not ELF at all. */
bool mapped_file__read(struct mapped_file *binary);
/* Whether the file has been written to since. What was read must not be used then. */
bool mapped_file__has_changed(const struct mapped_file *binary);

#endif
