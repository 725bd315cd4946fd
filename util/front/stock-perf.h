/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_FRONT_STOCK_PERF_H
#define PERF_BPF_FRONT_STOCK_PERF_H

/* The perf that stands behind the front: finding it, and running it as a child. */

#include <sys/types.h>

#include "base/error.h"
#include "base/text.h"

/* The next perf in $PATH that is not perf-bpf. */
struct error *stock_perf__find(char **path);

struct stock_perf {
	pid_t pid; /* 0 if there is no child, or none any more */
	int socket;
	int signal_fd;
	int wait_status; /* once it has ended */
};

#define STOCK_PERF_INIT                       \
	{                                     \
		.socket = -1, .signal_fd = -1 \
	}

/*
 * The child waits for its arguments, and never outlives this process. Signals are caught from here
 * on.
 */
struct error *stock_perf__fork(struct stock_perf *perf, const char *path);
/* SETTING is "NAME=VALUE" to add to its environment, or NULL. */
struct error *stock_perf__start(struct stock_perf *perf, const char *setting,
				const struct strlist *argv);
/* For when signal_fd is readable: passes signals on, and gives whether perf still runs. */
bool stock_perf__attend(struct stock_perf *perf);
/* Ends a child that is still there. */
void stock_perf__release(struct stock_perf *perf);
/* Dies of the signal that perf died of, or else returns its exit status. */
int stock_perf__mirror_end(int wait_status);

#endif
