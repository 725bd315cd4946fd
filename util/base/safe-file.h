/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_SAFE_FILE_H
#define PERF_BPF_BASE_SAFE_FILE_H

/*
 * Writing where other users can interfere. These functions follow no link of another user's (see
 * base/safe-path.h), and what they make is private.
 */

#include "base/error.h"

/*
 * Makes PATH and the directories above it. Fails if another user could change it, or what is in it.
 */
struct error *safe_file__make_dirs(const char *path);

/* Gives PATH this content in one step: a reader sees the old file or the whole new one. */
struct error *safe_file__replace(const char *path, const void *data, size_t size);

/* open(), for writing. IS_NEW may be NULL. */
struct error *safe_file__open_in_place(const char *path, int flags, int *fd, bool *is_new);

struct error *safe_file__remove(const char *path);

#endif
