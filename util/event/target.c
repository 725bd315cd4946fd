// SPDX-License-Identifier: GPL-2.0-only
#include "event/target.h"

#include <ctype.h>
#include <fcntl.h>
#include <mntent.h>
#include <pwd.h>
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"

static bool thread_is_alive(pid_t tid)
{
	struct task_status status;

	return procfs__read_status(tid, &status) && !status.dead;
}

/* A process lives on after its first thread has exited. */
static bool process_is_alive(pid_t pid)
{
	__autoarray struct pid_list tids = { 0 };

	if (thread_is_alive(pid))
		return true;
	procfs__list_threads(pid, &tids);
	return tids.nr > 1;
}

static struct error *parse_tasks(const char *text, bool processes, struct pid_list *list)
{
	const char *what = processes ? "process" : "thread";
	STRLIST(words);

	strlist__split(&words, text, "," TEXT_BLANKS);
	if (!words.nr)
		return error__new(EINVAL, "no %s is named after -%c", what, what[0]);
	array__for_each(word, &words) {
		struct task_status status;
		u64 number;
		pid_t id;

		if (processes && isalpha((u8) * *word))
			return error__hint(
				error__new(EINVAL, "'%s' is not the number of a process", *word),
				"to give a name, write -p \"$(pidof %s)\"", *word);
		if (!text__to_u64(*word, &number) || !number || number > INT32_MAX)
			return error__new(EINVAL, "'%s' is not the number of a %s", *word, what);
		id = (pid_t)number;
		if (!procfs__read_status(id, &status) ||
		    !(processes ? process_is_alive(id) : thread_is_alive(id)))
			return error__take_deferred() ?:
				       error__new(ESRCH, "there is no running %s %d", what, id);
		id = processes ? status.tgid : id;
		if (!pid_list__has(list, id))
			array__add(list, id);
	}
	return NULL;
}

static struct error *parse_user(struct target *target, const char *user)
{
	const struct passwd *entry;
	u64 uid;

	if (!text__to_u64(user, &uid) || uid >= UINT32_MAX) {
		entry = getpwnam(user);
		if (!entry)
			return error__new(ENOENT, "there is no user '%s'", user);
		uid = entry->pw_uid;
	}
	target->by_user = true;
	target->uid = uid;
	return NULL;
}

/* The hierarchy of version 1 that has the perf_event controller, else the unified one. */
static char *find_cgroup_root(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	char *root = NULL;

	while (mounts && (mount = getmntent(mounts))) {
		if ((streq(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event")) ||
		    (streq(mount->mnt_type, "cgroup2") && !root)) {
			free(root);
			root = xstrdup(mount->mnt_dir);
		}
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

static struct error *open_cgroup(struct target *target, const char *text)
{
	__autofree char *root = find_cgroup_root();
	__autofree char *path = NULL;
	STRLIST(names);

	strlist__split(&names, text, ",");
	array__for_each(name, &names) {
		if (!streq(*name, names.v[0]))
			return error__new(EINVAL,
					  "-G takes one cgroup, which applies to every event");
	}
	if (!names.nr)
		return error__new(EINVAL, "no cgroup is named after -G");
	if (!root)
		return error__new(ENOENT, "no cgroup file system is mounted");
	path = xasprintf("%s/%s", root, text__after(names.v[0], root) ?: names.v[0]);
	target->cgroup_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return target->cgroup_fd < 0 ? error__errno("cannot open the cgroup '%s'", path) : NULL;
}

static struct error *choose_cpus(struct target *target, const char *text)
{
	__autoarray struct cpu_list online = target->cpus;

	target->cpus = (struct cpu_list){ 0 };
	target->some_cpus = true;
	TRY(cpu_list__parse(text, &target->cpus));
	array__for_each(cpu, &target->cpus) {
		if (cpu_list__find(&online, *cpu) < 0)
			return error__new(ENODEV, "CPU %d is not online", *cpu);
	}
	return NULL;
}

static struct error *choose_tasks(struct target *target, const struct target_opts *opts)
{
	target->kind = TARGET_TASKS;
	if (opts->cgroup)
		return error__new(EINVAL, "-G cannot be combined with -p, -t or -u");
	if (opts->all_cpus || opts->cpus)
		pr_warning("-p, -t and -u override -a and -C");
	if (opts->user && (opts->pids || opts->tids))
		return error__new(EINVAL, "-u cannot be combined with -p or -t");
	TRY(procfs__check_namespace());
	if (opts->user)
		TRY(parse_user(target, opts->user));
	if (opts->pids)
		TRY(parse_tasks(opts->pids, true, &target->pids));
	if (opts->tids) {
		TRY(parse_tasks(opts->tids, false, &target->tids));
		target->inherit = false;
	}
	return NULL;
}

struct error *target__new(const struct target_opts *opts, struct target **out)
{
	__cleanup(target__deletep) struct target *target = xzalloc(sizeof(*target));
	bool has_command = opts->command && opts->command[0];

	target->cgroup_fd = -1;
	target->inherit = !opts->no_inherit;
	workload__init(&target->workload, has_command ? opts->command : NULL);
	TRY(cpu_list__online(&target->cpus));
	if (opts->pids || opts->tids || opts->user) {
		TRY(choose_tasks(target, opts));
	} else if (opts->all_cpus || opts->cpus || opts->cgroup || !has_command) {
		target->kind = TARGET_CPUS;
		if (opts->cpus)
			TRY(choose_cpus(target, opts->cpus));
		if (opts->cgroup)
			TRY(open_cgroup(target, opts->cgroup));
	}
	*out = take_ptr(target);
	return NULL;
}

void target__delete(struct target *target)
{
	if (!target)
		return;
	workload__release(&target->workload);
	array__release(&target->pids);
	array__release(&target->tids);
	array__release(&target->cpus);
	closep(&target->cgroup_fd);
	free(target);
}

static void add_user(const struct target *target, struct pid_list *pids)
{
	__autoarray struct pid_list all = { 0 };
	pid_t self = getpid();

	procfs__list_processes(&all);
	array__for_each(pid, &all) {
		struct task_status status;

		if (procfs__read_status(*pid, &status) && status.uid == target->uid &&
		    *pid != self && status.ppid != self)
			array__add(pids, *pid);
	}
}

struct process {
	pid_t pid, parent;
};

/* Adds every descendant of those in PIDS, but for this process and its own. */
static void add_descendants(struct pid_list *pids)
{
	__autoarray ARRAY(struct process) others = { 0 };
	__autoarray struct pid_list all = { 0 };
	pid_t self = getpid();

	procfs__list_processes(&all);
	array__for_each(pid, &all) {
		if (*pid != self && !pid_list__has(pids, *pid))
			array__add(&others, (struct process){ *pid, procfs__read_parent(*pid) });
	}
	for (size_t i = 0; i < pids->nr; i++) {
		array__for_each(other, &others) {
			if (other->parent == pids->v[i])
				array__add(pids, other->pid);
		}
	}
}

void target__list_processes(const struct target *target, struct pid_list *pids)
{
	if (target->kind == TARGET_COMMAND) {
		array__add(pids, target->workload.pid);
		if (target->inherit && target->workload.started)
			add_descendants(pids);
	} else if (target->kind == TARGET_CPUS) {
		procfs__list_processes(pids);
	} else {
		array__for_each(pid, &target->pids)
			array__add(pids, *pid);
		if (target->by_user)
			add_user(target, pids);
		else if (target->inherit)
			add_descendants(pids);
	}
}

void target__list_owners(const struct target *target, struct pid_list *pids)
{
	target__list_processes(target, pids);
	array__for_each(tid, &target->tids) {
		struct task_status status;

		if (procfs__read_status(*tid, &status) && !pid_list__has(pids, status.tgid))
			array__add(pids, status.tgid);
	}
}

void target__list_threads(const struct target *target, struct pid_list *tids)
{
	__autoarray struct pid_list pids = { 0 };

	if (target->kind == TARGET_COMMAND) {
		array__add(tids, target->workload.pid);
		return;
	}
	target__list_processes(target, &pids);
	array__for_each(pid, &pids)
		procfs__list_threads(*pid, tids);
	array__for_each(tid, &target->tids) {
		if (!pid_list__has(tids, *tid))
			array__add(tids, *tid);
	}
}

bool target__has_exited(const struct target *target)
{
	array__for_each(pid, &target->pids) {
		if (process_is_alive(*pid))
			return false;
	}
	array__for_each(tid, &target->tids) {
		if (thread_is_alive(*tid))
			return false;
	}
	return target->pids.nr || target->tids.nr;
}
