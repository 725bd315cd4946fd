/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_FILE_H
#define PERF_BPF_BASE_FILE_H

/* Whole-file reads and complete writes. */

#include <sys/types.h>

#include "base/error.h"
#include "base/strbuf.h"
#include "base/text.h"

/* Appends all that is left of FD to OUT; fails with EFBIG past MAX_SIZE. NAME is for errors. */
struct error *file__read_fd(int fd, const char *name, size_t max_size, struct strbuf *out);
/* The same for PATH, which is relative to DIR_FD (or AT_FDCWD). */
struct error *file__read(int dir_fd, const char *path, size_t max_size, struct strbuf *out);
/* The trimmed text of a small file of /proc or /sys, or NULL if it cannot be read. */
char *file__read_setting(int dir_fd, const char *path);
/* The number in such a file, or FALLBACK if it cannot be read or holds none. */
u64 file__read_number(const char *path, u64 fallback);
/* What a symbolic link holds, or NULL. The caller frees it. */
char *file__read_link(const char *link);
/* A path that leads this process to what FD has open, whatever its name. The caller frees it. */
char *file__fd_path(int fd);
/* Returns false, with errno set, unless all of DATA was written. */
bool file__write_all(int fd, const void *data, size_t size) __must_check;

/*
 * Adds the sorted names in a directory, except those that start with a dot. Returns false if it
 * cannot be read.
 */
bool file__list_dir(int dir_fd, const char *path, struct strlist *names);

#endif
