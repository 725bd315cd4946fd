/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_NEW_FILE_H
#define PERF_BPF_BASE_NEW_FILE_H

/*
 * A private file that gets its name only when it is complete. Until then it is an O_TMPFILE, which
 * cannot be left behind. On a file system without O_TMPFILE it has a temporary name.
 */

#include "base/compiler.h"

/* The descriptor, or -1 with errno set. Sets TEMP_NAME, which starts as NULL, if it has one. */
int new_file__open(int dir_fd, const char *name, char **temp_name);
/* Gives it a temporary name, if it has none. False, with errno set, on failure. */
bool new_file__name_for_now(int fd, int dir_fd, const char *name, char **temp_name);
/* Replaces what is called NAME. On success the temporary name is gone. */
bool new_file__name(int fd, int dir_fd, const char *name, char **temp_name);
/* Removes the file if it has a temporary name. */
void new_file__discard(int dir_fd, char **temp_name);

#endif
