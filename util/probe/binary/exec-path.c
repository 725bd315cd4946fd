// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/exec-path.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/foreign-file.h"
#include "base/log.h"
#include "base/search-path.h"
#include "probe/binary/command-words.h"
#include "probe/binary/linker.h"
#include "probe/binary/process-memory.h"
#include "symbol/library-name.h"

/* Each one costs its own reading of symbols and DWARF. */
#define MAX_VERSIONS 32

struct exec_candidate {
	char *path; /* as /proc/PID/maps would show it */
	int fd;     /* O_PATH */
	struct stat st;
	pid_t pid;
	bool is_used;    /* the target maps it, or is going to */
	bool is_library; /* it was found by a short name that is not its file's name */
};

struct exec_search {
	const char *name;
	pid_t pid;   /* the process that is being looked at; or 0 */
	int root_fd; /* of that process, if it is not ours; else -1 */
	ARRAY(struct exec_candidate) found;
	struct error *refusal; /* why a file that was there could not be taken */
};

static void drop_candidates(struct exec_search *search, size_t nr_kept)
{
	while (search->found.nr > nr_kept) {
		struct exec_candidate *last = &search->found.v[--search->found.nr];

		free(last->path);
		close(last->fd);
	}
}

static void exec_search__release(struct exec_search *search)
{
	drop_candidates(search, 0);
	array__release(&search->found);
	closep(&search->root_fd);
	error__delete(search->refusal);
}

/* Links are followed within the process's root, even absolute ones. */
static int open_path(const struct exec_search *search, const char *path)
{
	return foreign_file__find_at(search->root_fd, path);
}

/* Takes over FD, which may be -1. REAL is its path without links, if that is known. */
static void add_candidate(struct exec_search *search, int fd, const char *found_as,
			  const char *real, bool is_used)
{
	__autoclose int owned = fd;
	struct stat st;

	if (fd < 0 || !found_as || fstat(fd, &st) != 0)
		return;
	array__for_each(other, &search->found) {
		if (other->st.st_dev == st.st_dev && other->st.st_ino == st.st_ino) {
			other->is_used |= is_used;
			return;
		}
	}
	*array__push(&search->found) = (struct exec_candidate){
		.path = (real ? xstrdup(real) : foreign_file__path(NULL, fd)) ?: xstrdup(found_as),
		.fd = take_fd(&owned),
		.st = st,
		.pid = search->pid,
		.is_used = is_used,
		.is_library = !strchr(search->name, '/') &&
			      library_name__matches(search->name, basename(found_as)),
	};
}

static void add_paths(struct exec_search *search, const struct strlist *paths, bool is_used)
{
	array__for_each(path, paths) {
		size_t nr = search->found.nr;

		add_candidate(search, open_path(search, *path), *path, NULL, is_used);
		if (search->found.nr > nr)
			search->found.v[nr].is_library = true;
	}
}

static bool is_regular(int fd, mode_t permissions)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & permissions);
}

/* The process's, if there is one and it has any; otherwise ours. */
static char *get_variable(const struct exec_search *search, const char *name)
{
	return (search->pid ? procfs__read_variable(search->pid, name) : NULL) ?:
		       xstrdup(getenv(name) ?: "");
}

/* Where dlopen() would look in the process, or else in PROGRAM, which may be NULL. */
static void search_libraries(struct exec_search *search, const char *name, const char *program)
{
	__autofree char *library_path = get_variable(search, "LD_LIBRARY_PATH");
	__autofree char *exe = search->pid ? procfs__read_program(search->pid) : NULL;
	struct linker_env env = { search->root_fd, exe ?: program, library_path, "" };
	STRLIST(paths);

	linker__find_available(&env, name, &paths);
	add_paths(search, &paths, false);
}

static void search_programs(struct exec_search *search)
{
	__autofree char *value = get_variable(search, "PATH");
	STRLIST(paths);

	search_path__expand(value, search->name, EMPTY_IS_IGNORED, &paths);
	array__for_each(path, &paths) {
		__autoclose int fd = open_path(search, *path);

		if (is_regular(fd, 0111)) {
			add_candidate(search, take_fd(&fd), *path, NULL, false);
			return;
		}
	}
}

/* A mapping is wanted if it answers to any of the three. */
struct mapping_query {
	const char *path, *file_name, *library_name;

	struct exec_search *search;
	bool has_match;
};

static bool is_wanted(const struct mapping_query *query, const char *path)
{
	return (query->path && streq(path, query->path)) ||
	       (query->file_name && streq(basename(path), query->file_name)) ||
	       (query->library_name && library_name__matches(query->library_name, basename(path)));
}

static bool can_be_probed(int fd, const char *path)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;

	error__delete(elf_file__open_found(fd, path, &file));
	return file;
}

/* The headers count too: a process that has moved all its code to huge pages maps only those. */
static void offer_mapping(const struct task_mapping *map, void *arg)
{
	struct mapping_query *query = arg;
	struct exec_search *search = query->search;
	bool is_code = map->prot & PROT_EXEC;
	__autofree char *path = NULL;
	__autoclose int fd = -1;

	if (*map->path != '/' || (!is_code && (map->file_off || map->flags == MAP_SHARED)))
		return;
	path = procfs__plain_path(map->path);
	if (!is_wanted(query, path))
		return;
	fd = procfs__find_mapped(search->pid, map);
	if (fd < 0 && streq(path, map->path))
		fd = open_path(search, path);
	if (fd < 0 && is_code && !search->refusal)
		search->refusal = error__errno("cannot open the '%s' that process %d has mapped",
					       path, search->pid);
	if (!is_code && !can_be_probed(fd, path))
		return;
	query->has_match = true;
	add_candidate(search, take_fd(&fd), path, path, true);
}

static bool search_mappings(struct exec_search *search, struct mapping_query query)
{
	query.search = search;
	if (search->pid)
		procfs__for_each_mapping(search->pid, offer_mapping, &query);
	return query.has_match;
}

static bool search_mappings_by_name(struct exec_search *search, const char *name)
{
	return search_mappings(search,
			       (struct mapping_query){ .file_name = name, .library_name = name });
}

/*
 * Mappings show the file that a symbolic link leads to, as redis-check-rdb for redis-server. A
 * script's name does not stand for its interpreter.
 */
static bool search_started_as(struct exec_search *search)
{
	__autofree char *started_as = search->pid ? process_memory__exec_path(search->pid) : NULL;
	__autofree char *program = NULL, *path = NULL;
	__autoclose int fd = -1;

	if (!started_as || !streq(basename(started_as), search->name))
		return false;
	if (*started_as != '/') {
		__autofree char *cwd_link = xasprintf("/proc/%d/cwd", search->pid);
		__autofree char *cwd = file__read_link(cwd_link);

		path = xasprintf("%s/%s", cwd ?: "", started_as);
	}
	fd = open_path(search, path ?: started_as);
	if (fd >= 0 && !can_be_probed(fd, started_as))
		return false;
	program = procfs__read_program(search->pid);
	return program && search_mappings(search, (struct mapping_query){ .path = program });
}

/* Takes the file at PATH, or the one that the process mapped from there. */
static bool search_path(struct exec_search *search, const char *path)
{
	const char *base = basename(path);
	__autofree char *dir = xasprintf("%.*s.", (int)(base - path), path);
	__autoclose int fd = open_path(search, path);
	__autoclose int dir_fd = -1;
	__autofree char *real = NULL, *real_dir = NULL;

	if (fd < 0 && errno != ENOENT && errno != ENOTDIR) {
		search->refusal = error__errno("cannot open '%s'", path);
		return true;
	}
	if (fd >= 0) {
		real = foreign_file__path(NULL, fd);
	} else if (search->pid) {
		dir_fd = open_path(search, dir);
		real_dir = foreign_file__path(NULL, dir_fd);
		real = real_dir ? xasprintf("%s/%s", streq(real_dir, "/") ? "" : real_dir, base) :
				  xstrdup(path);
	}
	if (real && search_mappings(search, (struct mapping_query){ .path = real }))
		return true;
	if (fd < 0)
		return false;
	add_candidate(search, take_fd(&fd), path, real, false);
	return true;
}

/*
 * A relative path starts at our working directory if we share the process's root, and then at the
 * process's own.
 */
static bool search_any_path(struct exec_search *search, const char *path)
{
	__autofree char *link = xasprintf("/proc/%d/cwd", search->pid);
	__autofree char *cwd = NULL, *joined = NULL;

	if (*path == '/' || !search->pid)
		return search_path(search, path);
	if (search->root_fd < 0 && search_path(search, path))
		return true;
	cwd = file__read_link(link);
	joined = xasprintf("%s/%s", cwd ?: "", path);
	return search_path(search, joined);
}

static bool same_file(const char *a, const char *b)
{
	struct stat a_st, b_st;

	return stat(a, &a_st) == 0 && stat(b, &b_st) == 0 && a_st.st_dev == b_st.st_dev &&
	       a_st.st_ino == b_st.st_ino;
}

static struct error *enter_process(struct exec_search *search, pid_t pid)
{
	__autofree char *root = xasprintf("/proc/%d/root", pid);
	__autofree char *mounts = xasprintf("/proc/%d/ns/mnt", pid);

	search->pid = pid;
	closep(&search->root_fd);
	if (!pid)
		return NULL;
	if (same_file(root, "/") && same_file(mounts, "/proc/self/ns/mnt"))
		return NULL;
	search->root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (search->root_fd >= 0)
		return NULL;
	if (errno == ENOENT || errno == ESRCH)
		return error__new(ESRCH, "process %d has exited", search->pid);
	if (errno == EACCES)
		return error__hint(error__errno("cannot see the files of process %d", search->pid),
				   "another user's process needs CAP_SYS_PTRACE");
	return error__errno("cannot see the files of process %d", search->pid);
}

/* The number in "/proc/PID/REST" or "/proc/PID/task/TID/REST"; or 0. */
static pid_t parse_proc_path(const char *path, const char **rest)
{
	const char *digits = text__after(path, "/proc/");
	char *end = NULL;
	long pid = 0;

	for (; digits && isdigit((u8)*digits); digits = text__after(end, "/task/"))
		pid = strtol(digits, &end, 10);
	if (!end || *end != '/' || pid > INT32_MAX)
		return 0;
	*rest = end + strspn(end, "/");
	return (pid_t)pid;
}

/* Such a path is ours whatever the target's namespace, but what it leads to is its process's. */
static struct error *search_in_proc(struct exec_search *search, pid_t owner, const char *rest)
{
	const char *inside = text__after(rest, "root/");
	bool has_target = search->pid;
	__autofree char *shown = NULL, *real = NULL;
	int fd;

	TRY(enter_process(search, owner));
	if (inside && has_target) {
		search_path(search, inside - 1);
		return NULL;
	}
	fd = inside ? open_path(search, inside - 1) : open(search->name, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return error__errno("cannot open '%s'", search->name);
	shown = foreign_file__path(NULL, fd);
	real = procfs__plain_path(shown ?: search->name);
	add_candidate(search, fd, search->name, real, !inside);
	return NULL;
}

static struct error *search_by_path(struct exec_search *search, const char *program)
{
	const char *name = search->name, *rest;
	pid_t owner = parse_proc_path(name, &rest);

	if (owner)
		return search_in_proc(search, owner, rest);
	if (search_any_path(search, name) || !linker__is_in_standard_dir(name))
		return NULL;
	if (!search_mappings_by_name(search, basename(name)))
		search_libraries(search, basename(name), program);
	if (search->found.nr == 1)
		pr_notice("there is no '%s'; using '%s'", name, search->found.v->path);
	return NULL;
}

/* What the name means when nothing is known to use it. */
static void search_by_default(struct exec_search *search, const char *program)
{
	__autoclose int here = search->root_fd < 0 ? open_path(search, search->name) : -1;

	if (is_regular(here, 0777))
		add_candidate(search, take_fd(&here), search->name, NULL, false);
	search_programs(search);
	if (!search->found.nr)
		search_libraries(search, search->name, program);
}

/* Adds what the programs of a command line are, or load, under the name. */
static void search_launches(struct exec_search *search, const struct launches *launches,
			    bool as_library)
{
	array__for_each(launch, launches) {
		struct linker_env env = { -1, launch->program, launch->library_path,
					  launch->preload };
		STRLIST(paths);

		if (streq(basename(launch->program), search->name))
			add_candidate(search, open_path(search, launch->program), launch->program,
				      NULL, launch == launches->v);
		else if (as_library)
			linker__find_needed(&env, search->name, &paths);
		add_paths(search, &paths, launch == launches->v);
	}
}

static size_t count_unused(const struct exec_search *search)
{
	size_t nr = 0;

	array__for_each(candidate, &search->found)
		nr += !candidate->is_used;
	return nr;
}

/*
 * The command's own choice replaces the default, unless other processes count too. The choice of a
 * program that the command may start is only added to it.
 */
static void search_for_command(struct exec_search *search, const struct probe_target *target,
			       bool *is_ambiguous)
{
	__cleanup(launches__release) struct launches launches = { 0 };
	__cleanup(exec_search__release) struct exec_search fallback = { search->name,
									.root_fd = -1 };

	launches__find(&launches, target->argv);
	search_by_default(&fallback, launches.nr ? launches.v->program : NULL);
	search_launches(search, &launches, !fallback.found.nr || fallback.found.v->is_library);
	if ((!target->is_machine && count_unused(search) < search->found.nr) ||
	    (search->found.nr && fallback.found.nr > 1))
		return;
	*is_ambiguous = fallback.found.nr > 1;
	array__for_each(candidate, &fallback.found)
		add_candidate(search, dup(candidate->fd), candidate->path, candidate->path, false);
}

/* "curl" could be the program or libcurl.so, and those are not versions of one file. */
static bool has_both_kinds(const struct exec_search *search)
{
	array__for_each(candidate, &search->found) {
		if (candidate->is_library != search->found.v->is_library)
			return true;
	}
	return false;
}

static void search_by_name(struct exec_search *search, const struct probe_target *target,
			   bool *is_ambiguous)
{
	if (target->argv) {
		search_for_command(search, target, is_ambiguous);
	} else if (search_mappings_by_name(search, search->name)) {
		*is_ambiguous = has_both_kinds(search);
	} else if (!search_started_as(search)) {
		search_by_default(search, NULL);
		*is_ambiguous = search->found.nr > 1;
	}
}

/* Adds the versions of what has been found so far that another process maps. */
static void search_process(struct exec_search *search, pid_t pid, bool is_machine)
{
	__cleanup(error__deletep) struct error *err = enter_process(search, pid);
	const struct exec_candidate *first = search->found.v;
	__autofree char *path = search->found.nr ? xstrdup(first->path) : NULL;
	struct mapping_query query = { .path = path };
	const char *rest;
	size_t nr = search->found.nr;

	if (err)
		return;
	if (!strchr(search->name, '/')) {
		query.file_name = search->name;
		query.library_name = !path || first->is_library ? search->name : NULL;
		if (!search_mappings(search, query) && !is_machine)
			search_started_as(search);
	} else if (is_machine || parse_proc_path(search->name, &rest)) {
		/* In a container that was not asked for, the same path is another program. */
		if (search->root_fd < 0 || !is_machine)
			search_mappings(search, query);
	} else {
		search_any_path(search, search->name);
		if (search->found.nr > nr && !search->found.v[nr].is_used)
			drop_candidates(search, nr);
	}
}

static void search_target(struct exec_search *search, const struct probe_target *target)
{
	__autoarray struct pid_list pids = { 0 };
	struct error *refusal = take_ptr(search->refusal);
	pid_t first = search->pid;

	target->list_processes(target->arg, &pids);
	array__for_each(pid, &pids) {
		if (*pid != first && *pid != getpid() && search->found.nr < MAX_VERSIONS)
			search_process(search,
				       target->is_machine ? *pid : procfs__live_thread(*pid),
				       target->is_machine);
	}
	/* A version that could not be opened is reported by the check of the target's mappings. */
	error__delete(search->refusal);
	search->refusal = refusal;
}

static struct error *explain_failure(struct exec_search *search)
{
	struct error *err;

	if (search->refusal)
		return take_ptr(search->refusal);
	if (!search->found.nr && strchr(search->name, '/'))
		return error__new(ENOENT, "cannot open '%s': %s", search->name, strerror(ENOENT));
	if (!search->found.nr)
		return error__hint(
			error__new(ENOENT, "there is no program or library '%s'", search->name),
			"give a path, a program in $PATH, or a library's name such as libc");
	err = error__new(EINVAL, "'%s' could be any of %zu files", search->name, search->found.nr);
	array__for_each(candidate, &search->found)
		err = error__detail(err, "%s", candidate->path);
	return error__hint(err, "give the path of the one that you mean");
}

static struct error *search_all(struct exec_search *search, pid_t pid,
				const struct probe_target *target)
{
	bool is_ambiguous = false;

	if (!*search->name)
		return error__new(EINVAL, "the name of the program or library is empty");
	TRY(enter_process(search, pid));
	if (strchr(search->name, '/')) {
		TRY(search_by_path(search, target->argv ? target->argv[0] : NULL));
		is_ambiguous = search->found.nr > 1 && count_unused(search);
	} else {
		search_by_name(search, target, &is_ambiguous);
	}
	if (!is_ambiguous && target->list_processes)
		search_target(search, target);
	return search->refusal || is_ambiguous || !search->found.nr ? explain_failure(search) :
								      NULL;
}

void exec_versions__release(struct exec_versions *versions)
{
	array__for_each(version, versions)
		elf_file__delete(version->file);
	array__release(versions);
}

struct error *exec_path__open_versions(const char *name, pid_t pid,
				       const struct probe_target *target,
				       struct exec_versions *versions)
{
	__cleanup(exec_search__release) struct exec_search search = { .name = name, .root_fd = -1 };
	__cleanup(error__deletep) struct error *first_failure = NULL;
	bool only_used;

	TRY(search_all(&search, pid, target));
	/* A running process has already chosen its version. */
	only_used = pid && !strchr(name, '/') && count_unused(&search) < search.found.nr;
	array__for_each(candidate, &search.found) {
		struct elf_file *file;
		struct error *err;

		if (only_used && !candidate->is_used)
			continue;
		err = elf_file__open_found(candidate->fd, candidate->path, &file);
		if (!err)
			array__add(versions, { file, candidate->pid, candidate->is_used });
		else if (first_failure)
			error__delete(err);
		else
			first_failure = err;
	}
	return versions->nr ? NULL : take_ptr(first_failure);
}

struct error *exec_path__open(const char *name, pid_t pid, struct elf_file **out)
{
	__cleanup(exec_versions__release) struct exec_versions versions = { 0 };

	TRY(exec_path__open_versions(name, pid, &(struct probe_target){ 0 }, &versions));
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): success means a version */
	*out = take_ptr(versions.v->file);
	return NULL;
}
