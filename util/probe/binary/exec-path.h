/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_EXEC_PATH_H
#define PERF_BPF_PROBE_BINARY_EXEC_PATH_H

/* What the name of a program or library means. */

#include <sys/types.h>

#include "probe/model/request.h"
#include "symbol/elf-file.h"

/*
 * Opens NAME: a path, a program in $PATH, or a library's name such as "libc" or "libc.so.6". With
 * a PID, the name means what it does to that process, and a file that it has mapped is opened even
 * if another has since taken its place. Fails if the name could mean several different files.
 */
struct error *exec_path__open(const char *name, pid_t pid, struct elf_file **out);

struct exec_version {
	struct elf_file *file;
	pid_t pid;    /* under whose root it was found; or 0 */
	bool is_used; /* the target maps it, or its command is going to */
};

DEFINE_ARRAY(exec_versions, struct exec_version);

/* The same, with each version of the file that TARGET maps or may load: at least one. */
struct error *exec_path__open_versions(const char *name, pid_t pid,
				       const struct probe_target *target,
				       struct exec_versions *versions);
void exec_versions__release(struct exec_versions *versions);

#endif
