/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_WATCH_FORKS_H
#define PERF_BPF_LOADER_WATCH_FORKS_H

/* A forked child returns from the calls that its parent has under way. This gives it copies. */

#include "base/error.h"

struct forks_bpf;

/* CALLS_FD is a return probe's map of calls. *WATCH is to be deleted even after a failure. */
struct error *fork_watch__start(int calls_fd, struct forks_bpf **watch);
/* Accepts NULL. */
void fork_watch__delete(struct forks_bpf *watch);

#endif
