/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_TARGET_H
#define PERF_BPF_EVENT_TARGET_H

/* What a run observes: a command, running tasks, or CPUs. */

#include "event/workload.h"
#include "kernel/cpus.h"
#include "kernel/procfs.h"

/* As the options give it; the strings may be NULL. */
struct target_opts {
	const char *pids, *tids, *cpus, *user, *cgroup;
	bool all_cpus;
	bool no_inherit;
	char **command; /* ends with NULL; empty if there is none */
};

/* The rows of an option table (base/options.h) that fill a struct target_opts. */
/* clang-format off */
#define TARGET_OPTIONS(t) \
	OPT_FLAG('a', "all-cpus", &(t)->all_cpus, "observe every task"), \
	OPT_STRING('C', "cpu", &(t)->cpus, "LIST", "observe every task on these CPUs"), \
	OPT_STRING('p', "pid", &(t)->pids, "LIST", "observe these running processes"), \
	OPT_STRING('t', "tid", &(t)->tids, "LIST", "observe these running threads"), \
	OPT_STRING('G', "cgroup", &(t)->cgroup, "NAME", "observe this cgroup"), \
	OPT_FLAG('i', "no-inherit", &(t)->no_inherit, "leave out new threads and children")
/* clang-format on */

enum target_kind {
	TARGET_COMMAND,
	TARGET_TASKS, /* -p, -t, -u; a command only sets how long the run lasts */
	TARGET_CPUS,  /* -a, -C, -G; likewise */
};

struct target {
	enum target_kind kind;
	bool inherit;               /* new threads and children join the target */
	struct pid_list pids, tids; /* whole processes, and single threads */
	bool by_user;
	uid_t uid;
	struct cpu_list cpus;     /* those online, or those asked for */
	bool some_cpus;           /* -C */
	int cgroup_fd;            /* or -1 */
	struct workload workload; /* not forked yet; its argv is NULL without a command */
};

/* With no target and no command, the target is every CPU. */
struct error *target__new(const struct target_opts *opts, struct target **target);
void target__delete(struct target *target);
DEFINE_CLEANUP(target__delete, struct target)

/* Appends the processes, then the threads, that are in the target now. Never this process. */
void target__list_processes(const struct target *target, struct pid_list *pids);
void target__list_threads(const struct target *target, struct pid_list *tids);
/* Appends its processes, and also those that its single threads belong to. */
void target__list_owners(const struct target *target, struct pid_list *pids);
/* Whether every task that -p or -t named has exited. */
bool target__has_exited(const struct target *target);

#endif
