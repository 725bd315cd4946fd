/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_PROCFS_H
#define PERF_BPF_KERNEL_PROCFS_H

/*
 * Processes, threads and their mappings, as /proc shows them. Any of them may vanish at any time.
 * A read that fails for another reason looks the same to the caller, and goes to error__defer().
 */

#include <sys/stat.h>

#include "base/array.h"
#include "base/error.h"

#define TASK_COMM_LEN 16

DEFINE_ARRAY(pid_list, pid_t);

struct task_status {
	char comm[TASK_COMM_LEN];
	pid_t tgid, ppid;
	uid_t uid;
	bool dead; /* a zombie */
};

struct task_mapping {
	u64 start, end, file_off;
	u32 major, minor;
	u64 inode;
	u32 prot, flags;  /* PROT_* and MAP_SHARED or MAP_PRIVATE */
	const char *path; /* empty for anonymous memory */
};

static inline int compare_pids(const void *a, const void *b)
{
	return compare(*(const pid_t *)a, *(const pid_t *)b);
}

bool pid_list__has(const struct pid_list *list, pid_t pid);

/* These append. */
void procfs__list_processes(struct pid_list *pids);
void procfs__list_threads(pid_t pid, struct pid_list *tids);
/* Those of the cgroup whose directory is open as DIR_FD, and of the cgroups below it. */
void procfs__list_cgroup(int dir_fd, struct pid_list *pids);

/* False if the task is gone. */
bool procfs__read_status(pid_t tid, struct task_status *status);
/* Much cheaper than the whole status. -1 if the task is gone. */
pid_t procfs__read_parent(pid_t tid);
/* PID itself or, if that thread has exited and so shows no files, another of its process. */
pid_t procfs__live_thread(pid_t pid);
/* False from the moment that the task begins to exit. */
bool procfs__is_running(pid_t tid);
/* True only once the process has been reaped. It reads no file, so it is cheap to ask often. */
bool procfs__is_gone(pid_t pid);
/*
 * Whether the process runs the program FILE, through any mount. If we may not see its program,
 * whether its name is NAME.
 */
bool procfs__may_run(pid_t pid, const struct stat *file, const char *name);
void procfs__for_each_mapping(pid_t tid, void (*fn)(const struct task_mapping *map, void *arg),
			      void *arg);
/* A copy of a mapping's path, without the mark that the kernel adds once the file is deleted. */
char *procfs__plain_path(const char *path);
/* The plain path of the program that it runs, which the caller frees; or NULL. */
char *procfs__read_program(pid_t pid);
/* An O_PATH descriptor of the mapped file, even a deleted one; or -1. It needs CAP_SYS_ADMIN. */
int procfs__find_mapped(pid_t pid, const struct task_mapping *map);
/* A variable of the environment that it started with, which the caller frees; or NULL. */
char *procfs__read_variable(pid_t pid, const char *name);

/* Fails unless /proc numbers processes as this process's PID namespace does. */
struct error *procfs__check_namespace(void);
bool procfs__in_initial_pid_namespace(void);
/* Whether this process has a debugger or strace on it; also true if that cannot be told. */
bool procfs__is_traced(void);

#endif
