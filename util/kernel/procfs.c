// SPDX-License-Identifier: GPL-2.0-only
#include "kernel/procfs.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"

/* PROC_PID_INIT_INO, the same on every kernel. */
#define INITIAL_PID_NS_INODE 0xeffffffcU
#define MAX_TASK_FILE_SIZE (1U << 20)
#define MAX_ENVIRON_SIZE (16U << 20)
#define DELETED_MARK " (deleted)"

bool pid_list__has(const struct pid_list *list, pid_t pid)
{
	array__for_each(item, list) {
		if (*item == pid)
			return true;
	}
	return false;
}

/* A task that we may not inspect is treated as one that has exited. */
static void note_failure(struct error *err)
{
	if (err->code == ENOENT || err->code == ESRCH || err->code == EACCES || err->code == EPERM)
		error__delete(err);
	else
		error__defer(err);
}

static void list_numbers(const char *dir, struct pid_list *pids)
{
	STRLIST(names);

	if (!file__list_dir(AT_FDCWD, dir, &names))
		note_failure(error__errno("cannot list '%s'", dir));
	array__for_each(name, &names) {
		u64 pid;

		if (text__to_u64(*name, &pid))
			array__add(pids, (pid_t)pid);
	}
}

void procfs__list_processes(struct pid_list *pids)
{
	list_numbers("/proc", pids);
}

void procfs__list_threads(pid_t pid, struct pid_list *tids)
{
	__autofree char *dir = xasprintf("/proc/%d/task", pid);

	list_numbers(dir, tids);
}

static char *read_task_file(pid_t tid, const char *name)
{
	__autofree char *path = xasprintf("/proc/%d/%s", tid, name);
	STRBUF(text);
	struct error *err = file__read(AT_FDCWD, path, MAX_TASK_FILE_SIZE, &text);

	if (!err)
		return xstrdup(text.len ? text__trim(text.data) : "");
	note_failure(err);
	return NULL;
}

/* The kernel escapes newlines in the one field that a task controls, so keys cannot be forged. */
static const char *status_field(const char *status, const char *key)
{
	const char *at = strstr(status, key);

	return at ? at + strlen(key) : "";
}

bool procfs__read_status(pid_t tid, struct task_status *status)
{
	__autofree char *text = read_task_file(tid, "status");
	__autofree char *comm = read_task_file(tid, "comm");
	char state;

	if (!text || !comm)
		return false;
	state = *status_field(text, "\nState:\t");
	*status = (struct task_status){
		.tgid = (pid_t)strtol(status_field(text, "\nTgid:"), NULL, 10),
		.ppid = (pid_t)strtol(status_field(text, "\nPPid:"), NULL, 10),
		.uid = strtoul(status_field(text, "\nUid:"), NULL, 10),
		.dead = state == 'Z' || state == 'X',
	};
	snprintf(status->comm, sizeof(status->comm), "%s", comm);
	return true;
}

/* Of "PID (NAME) STATE PARENT ...", the Nth number after the state; or -1. */
static long read_stat_number(pid_t tid, unsigned int nth)
{
	char path[32], text[256] = "", *at;
	__autoclose int fd = -1;
	long number = -1;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, text, sizeof(text) - 1) < 0) {
		note_failure(error__errno("cannot read '%s'", path));
		return -1;
	}
	/* Only NAME can hold a bracket. */
	at = strrchr(text, ')');
	if (!at || strlen(at) < strlen(") S 0"))
		return -1;
	for (at += strlen(") S"); nth; nth--)
		number = strtol(at, &at, 10);
	return number;
}

pid_t procfs__read_parent(pid_t tid)
{
	return (pid_t)read_stat_number(tid, 1);
}

bool procfs__is_running(pid_t tid)
{
	const long exiting = 4;
	long flags = read_stat_number(tid, 6);

	return flags >= 0 && !(flags & exiting);
}

bool procfs__may_run(pid_t pid, const struct stat *file, const char *name)
{
	__autofree char *path = xasprintf("/proc/%d/exe", pid);
	struct task_status status;
	struct statx exe;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO | STATX_SIZE, &exe) < 0)
		return errno != ENOENT && procfs__read_status(pid, &status) &&
		       strncmp(status.comm, name, TASK_COMM_LEN - 1) == 0;
	return exe.stx_ino == file->st_ino && exe.stx_size == (u64)file->st_size;
}

/* "START-END PERM OFFSET MAJOR:MINOR INODE   PATH" */
static bool parse_mapping(char *line, struct task_mapping *map)
{
	map->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	map->end = strtoull(line + 1, &line, 16);
	if (strnlen(line, 6) < 6)
		return false;
	map->prot = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
		    (line[3] == 'x' ? PROT_EXEC : 0);
	map->flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->file_off = strtoull(line + 5, &line, 16);
	map->major = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	map->minor = strtoul(line + 1, &line, 16);
	map->inode = strtoull(line, &line, 10);
	map->path = line + strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';
	return true;
}

bool procfs__is_gone(pid_t pid)
{
	return kill(pid, 0) != 0 && errno == ESRCH;
}

pid_t procfs__live_thread(pid_t pid)
{
	__autoarray struct pid_list tids = { 0 };
	struct task_status status;

	if (!procfs__read_status(pid, &status) || !status.dead)
		return pid;
	procfs__list_threads(pid, &tids);
	array__for_each(tid, &tids) {
		if (procfs__read_status(*tid, &status) && !status.dead)
			return *tid;
	}
	return pid;
}

void procfs__for_each_mapping(pid_t tid, void (*fn)(const struct task_mapping *map, void *arg),
			      void *arg)
{
	__autofree char *path = xasprintf("/proc/%d/maps", tid);
	__autofree char *line = NULL;
	FILE *file = fopen(path, "re");
	struct task_mapping map;
	size_t size = 0;

	if (!file && errno == EACCES)
		pr_warning_once(
			"code in process %d, and perhaps others, has no names: its mappings need CAP_SYS_PTRACE",
			tid);
	while (file && getline(&line, &size, file) > 0) {
		if (parse_mapping(line, &map))
			fn(&map, arg);
	}
	if (!file || !feof(file))
		note_failure(error__errno("cannot read '%s'", path));
	if (file)
		fclose(file);
}

char *procfs__plain_path(const char *path)
{
	return xstrndup(path,
			strlen(path) -
				(text__ends_with(path, DELETED_MARK) ? strlen(DELETED_MARK) : 0));
}

char *procfs__read_program(pid_t pid)
{
	__autofree char *link = xasprintf("/proc/%d/exe", pid);
	__autofree char *path = file__read_link(link);

	return path ? procfs__plain_path(path) : NULL;
}

int procfs__find_mapped(pid_t pid, const struct task_mapping *map)
{
	__autofree char *link =
		xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, map->start, map->end);

	return open(link, O_PATH | O_CLOEXEC);
}

char *procfs__read_variable(pid_t pid, const char *name)
{
	__autofree char *path = xasprintf("/proc/%d/environ", pid);
	STRBUF(env);

	error__delete(file__read(AT_FDCWD, path, MAX_ENVIRON_SIZE, &env));
	for (size_t at = 0; at < env.len; at += strlen(env.data + at) + 1) {
		const char *rest = text__after(env.data + at, name);

		if (rest && *rest == '=')
			return xstrdup(rest + 1);
	}
	return NULL;
}

static void list_one_cgroup(int dir_fd, const char *path, struct pid_list *pids)
{
	__autofree char *procs = xasprintf("%s/cgroup.procs", path);
	STRLIST(lines);
	STRBUF(text);
	u64 pid;

	error__delete(file__read(dir_fd, procs, MAX_ENVIRON_SIZE, &text));
	strlist__split(&lines, strbuf__str(&text), "\n");
	array__for_each(line, &lines) {
		/* One in another PID namespace shows as 0. */
		if (text__to_u64(*line, &pid) && pid)
			array__add(pids, (pid_t)pid);
	}
}

void procfs__list_cgroup(int dir_fd, struct pid_list *pids)
{
	STRLIST(paths);

	strlist__add(&paths, ".");
	for (size_t i = 0; i < paths.nr; i++) {
		STRLIST(names);

		if (!file__list_dir(dir_fd, paths.v[i], &names))
			continue;
		list_one_cgroup(dir_fd, paths.v[i], pids);
		array__for_each(name, &names)
			array__add(&paths, xasprintf("%s/%s", paths.v[i], *name));
	}
}

struct error *procfs__check_namespace(void)
{
	char self[16] = "";
	u64 pid;

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 && errno != ENOENT)
		return error__errno("cannot read '/proc/self'");
	if (text__to_u64(self, &pid) && (pid_t)pid == getpid())
		return NULL;
	return error__hint(error__new(ESRCH, "/proc does not belong to this PID namespace"),
			   "mount one that does, as 'unshare --mount-proc' would");
}

bool procfs__in_initial_pid_namespace(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) == 0 && st.st_ino == INITIAL_PID_NS_INODE;
}

bool procfs__is_traced(void)
{
	__autofree char *text = file__read_setting(AT_FDCWD, "/proc/self/status");

	return !text || strtol(status_field(text, "\nTracerPid:"), NULL, 10) != 0;
}
