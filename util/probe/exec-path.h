/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXEC_PATH_H
#define PERF_BPF_PROBE_EXEC_PATH_H

/* What the name of a program or library means. */

#include <sys/types.h>

#include "symbol/elf-file.h"

/*
 * Opens NAME: a path, a program in $PATH, or a library's name such as "libc" or "libc.so.6". With
 * a PID, the name means what it does to that process, and a file that it has mapped is opened even
 * if another has since taken its place. Fails if the name could mean several files.
 */
struct error *exec_path__open(const char *name, pid_t pid, struct elf_file **out);

#endif
