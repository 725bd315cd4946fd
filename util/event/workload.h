/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_WORKLOAD_H
#define PERF_BPF_EVENT_WORKLOAD_H

/* The user's command: forked early so that events can be aimed at it, and run when all is ready. */

#include <sys/types.h>

#include "base/error.h"

/* The exit status after signal N is this plus N. */
#define EXIT_SIGNAL_BASE 128

struct workload {
	char **argv;           /* NULL if there is no command */
	bool stdout_to_stderr; /* our own output goes to stdout */

	pid_t pid; /* 0 before the fork */
	int socket;
	bool started, exited;
	/*
	 * Once it has exited: as a shell gives it, 128 + N for a signal; 126 or 127 if exec failed.
	 */
	int status;
};

void workload__init(struct workload *workload, char **argv);
/* Ends a child that was never started. */
void workload__release(struct workload *workload);

/* Each of these does nothing if there is no command. The child waits until it is started. */
struct error *workload__fork(struct workload *workload);
/* Returns once the exec has succeeded or failed. */
struct error *workload__start(struct workload *workload);
/* Does not wait. */
bool workload__has_exited(struct workload *workload);
/*
 * Sends SIGTERM if the command still runs, and waits for it. One more signal on SIGNAL_FD ends
 * the wait, and sets the status.
 */
void workload__stop(struct workload *workload, int signal_fd);

#endif
