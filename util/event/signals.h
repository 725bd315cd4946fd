/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_SIGNALS_H
#define PERF_BPF_EVENT_SIGNALS_H

/* Signals as input to a poll loop, so that any of them ends a run in good order. */

#include "base/error.h"

/*
 * Blocks SIGCHLD and each signal that would end the process, and gives a non-blocking descriptor
 * to read them from. SIGPIPE and SIGXFSZ become errors of the write that caused them.
 */
struct error *signals__catch(int *fd);
/* The next pending signal, or 0. */
int signals__next(int fd);
/* Whether a signal that asks for the end has come, read or not. For waits outside the poll loop. */
bool signals__want_end(void);
/* The same as an error, ECANCELED, for each step of a set-up that may have thousands. */
struct error *signals__check(void);
/* After a run, or in a child that is about to exec: back to what this process started with. */
void signals__restore(void);

#endif
