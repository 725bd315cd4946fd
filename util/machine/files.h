/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_FILES_H
#define PERF_BPF_MACHINE_FILES_H

/* All the mapped files that are known, by their inodes and by the numbers that frames carry. */

#include "machine/mapped-file.h"

/* A zeroed one is empty. */
struct mapped_files {
	struct mapped_file *by_id, *by_number;
	u32 last_number;
	u64 keep_unused_ms; /* how long a file outlasts its last mapping */
	/* If set, called before a file's content is forgotten. */
	void (*on_unload)(struct mapped_file *file, void *arg);
	void *arg;
};

void mapped_files__release(struct mapped_files *files);

/* The file behind a mapping of PID, opened at once; or NULL if the mapping is anonymous. */
struct mapped_file *mapped_files__get(struct mapped_files *files, pid_t pid,
				      const struct task_mapping *map);
/* Finds or adds a file without opening it. */
struct mapped_file *mapped_files__get_by_id(struct mapped_files *files, const struct file_id *id,
					    const char *path);
/* Reads FILE unless that is done and it has not changed since. Each version gets a new number. */
void mapped_files__load(struct mapped_files *files, struct mapped_file *file);
/* NULL if the file has been dropped, or has changed. */
struct mapped_file *mapped_files__find(const struct mapped_files *files, u32 number);
/* Keeps the file of that number, if there is one, through the next sweep. */
void mapped_files__mark(const struct mapped_files *files, u32 number);
/* Drops those that are not marked and have not been used lately, and clears the marks. */
void mapped_files__sweep(struct mapped_files *files);

#endif
