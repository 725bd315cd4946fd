/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_FOREIGN_FILE_H
#define PERF_BPF_BASE_FOREIGN_FILE_H

/*
 * Reading files whose names, and whatever those lead to, are another user's choice. Nothing but a
 * regular file of an ordinary file system is opened, so that neither opening nor reading can wait
 * or act on a device.
 *
 * A ROOT is a path to the directory that is "/" to some process, such as "/proc/PID/root"; or NULL
 * for ours. Neither a link nor ".." leads out of it.
 */

#include "base/error.h"
#include "base/strbuf.h"

/* An O_PATH descriptor, or -1 with errno set. A negative ROOT_FD stands for our root. */
int foreign_file__find_at(int root_fd, const char *path);
int foreign_file__find(const char *root, const char *path);
/*
 * Opens the file that PATH_FD refers to, for reading. Returns -1 on failure, with errno set to
 * ENOEXEC if it is not a regular file of an ordinary file system.
 */
int foreign_file__open(int path_fd);
/* The error for a failure of one of those three, from errno. */
struct error *foreign_file__error(const char *name) __must_check;
/* Appends the content; fails with EFBIG past MAX_SIZE. */
struct error *foreign_file__read(const char *root, const char *path, size_t max_size,
				 struct strbuf *out);

/* Whether paths mean the same under ROOT as they do to us. Also true if ROOT is gone. */
bool foreign_file__is_our_root(const char *root);
/* The path of FD as a process under ROOT knows it; or NULL. The caller frees it. */
char *foreign_file__path(const char *root, int fd);

#endif
