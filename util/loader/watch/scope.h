/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_WATCH_SCOPE_H
#define PERF_BPF_LOADER_WATCH_SCOPE_H

/*
 * The threads of the target, for prologues to look up. The kernel runs a kprobe's or tracepoint's
 * program for every task, whichever task the event is on.
 */

#include <sys/types.h>

#include "bpf_skel/scope.h"
#include "loader/shared/state.h"

struct scope;

/* Starts to follow forks and execs. */
struct error *scope__new(const struct state *state, struct scope **scope);
/* Also notes the tasks with at least that mark that lose their events at an exec. */
struct error *scope__new_watchful(const struct state *state, enum scope_mark least_escaping,
				  struct scope **scope);
void scope__delete(struct scope *scope);
/* Marks a thread that events are about to be opened on. */
struct error *scope__add_thread(struct scope *scope, pid_t tid, enum scope_mark mark);
/* Of those that were noted since the last call. */
void scope__warn_of_escapes(struct scope *scope);
/* The map of marks: see bpf_skel/scope.h. */
int scope__map_fd(const struct scope *scope);

#endif
