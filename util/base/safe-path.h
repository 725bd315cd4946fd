/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_SAFE_PATH_H
#define PERF_BPF_BASE_SAFE_PATH_H

/*
 * Resolves the path of a file that is to be written, one component at a time, so that another user
 * cannot redirect it. A symbolic link is followed only if it belongs to root, to this user, or to
 * the user who called sudo. What is found is held by a descriptor, so it cannot be replaced
 * afterwards.
 */

#include <sys/stat.h>

#include "base/error.h"

enum safe_path_flags {
	SAFE_PATH_FOLLOW = 1,    /* a link as the last component too */
	SAFE_PATH_MAKE_DIRS = 2, /* each missing component becomes a private directory */
	/* No other user, not even sudo's caller, can change what the path means, now or later. */
	SAFE_PATH_LASTING = 4,
};

struct safe_path {
	int dir_fd; /* O_PATH */
	char *name; /* in that directory */
	int fd;     /* O_PATH, of what has that name; or -1 */
	struct stat st, dir_st;
	bool is_descriptor; /* it was reached as /dev/stdout is, and is in no directory */
};

#define SAFE_PATH(var) \
	__cleanup(safe_path__release) struct safe_path var = { .dir_fd = -1, .fd = -1 }

/* A message gives the cause alone, for the caller to wrap. Another user's link gives EPERM. */
struct error *safe_path__resolve(struct safe_path *found, const char *path, unsigned int flags);
void safe_path__release(struct safe_path *found);
/* Whether another user can write the directory that was found. */
bool safe_path__is_shared(const struct safe_path *found);

/*
 * Opens the file with FLAGS, to be written in place. Refuses what another user may have planted: a
 * hard link, or a file or FIFO of theirs in a directory that is not theirs. A regular file is made
 * private.
 */
struct error *safe_path__open(const struct safe_path *found, int flags, int *fd);

#endif
