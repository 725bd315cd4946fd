// SPDX-License-Identifier: GPL-2.0-only
#include "probe/exec-path.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/foreign-file.h"
#include "base/log.h"
#include "kernel/procfs.h"

#define DELETED_MARK " (deleted)"
#define MAX_ENVIRON_SIZE (16U << 20)
#define MAX_CACHE_SIZE (64U << 20)

static const char *const library_dirs[] = {
	"/lib/x86_64-linux-gnu",
	"/usr/lib/x86_64-linux-gnu",
	"/lib64",
	"/usr/lib64",
	"/lib",
	"/usr/lib",
	"/usr/local/lib",
	"/usr/local/lib64",
};

/* /etc/ld.so.cache: offsets count from the start of the file. */
#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	u32 nr_entries;
	u32 unused[6];
};

struct cache_entry {
	u32 flags, name_off, path_off, os_version;
	u64 hwcap;
};

struct candidate {
	char *found_as; /* before links were followed */
	char *path;     /* as /proc/PID/maps would show it */
	int fd;         /* O_PATH */
	struct stat st;
};

struct search {
	const char *name;
	pid_t pid;
	int root_fd; /* of the process, if that is not ours; else -1 */
	ARRAY(struct candidate) found;
	struct error *refusal; /* why a file that was there could not be taken */
};

static void search__release(struct search *search)
{
	array__for_each(candidate, &search->found) {
		free(candidate->found_as);
		free(candidate->path);
		close(candidate->fd);
	}
	array__release(&search->found);
	closep(&search->root_fd);
	error__delete(search->refusal);
}

/* Links are followed within the process's root, even absolute ones. */
static int open_path(const struct search *search, const char *path)
{
	return foreign_file__find_at(search->root_fd, path);
}

static void add_candidate(struct search *search, int fd, const char *found_as, const char *real)
{
	__autoclose int owned = fd;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) != 0)
		return;
	array__for_each(other, &search->found) {
		if (other->st.st_dev == st.st_dev && other->st.st_ino == st.st_ino)
			return;
	}
	*array__push(&search->found) = (struct candidate){
		.found_as = xstrdup(found_as),
		.path = (real ? xstrdup(real) : foreign_file__path(NULL, fd)) ?: xstrdup(found_as),
		.fd = take_fd(&owned),
		.st = st,
	};
}

static bool is_regular(int fd, mode_t permissions)
{
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && (st.st_mode & permissions);
}

/* Whether "c", "libc", "libc.so" or "libc.so.6" could be meant for the file "libc.so.6". */
static bool is_library_name(const char *name, const char *file)
{
	const char *bare = text__after(file, "lib");
	const char *rest = text__after(file, name) ?: bare ? text__after(bare, name) : NULL;

	if (!rest || !strstr(file, ".so"))
		return false;
	if (strstr(name, ".so"))
		return !*rest || *rest == '.';
	if (rest[0] == '-' && isdigit((u8)rest[1]))
		rest = strstr(rest, ".so") ?: rest;
	return streq(rest, ".so") || text__after(rest, ".so.");
}

/* As with the dynamic linker, the first file of each name hides the others. */
static void offer_library(struct search *search, const char *path)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	__autoclose int fd = -1;

	array__for_each(other, &search->found) {
		if (streq(basename(other->found_as), basename(path)))
			return;
	}
	fd = open_path(search, path);
	if (fd >= 0)
		error__delete(elf_file__open_found(fd, path, &file));
	if (file)
		add_candidate(search, take_fd(&fd), path, NULL);
}

static void search_dir(struct search *search, const char *dir, const char *name)
{
	__autoclose int fd = open_path(search, dir);
	STRLIST(files);

	if (fd < 0 || !file__list_dir(fd, ".", &files))
		return;
	array__for_each(file, &files) {
		if (is_library_name(name, *file)) {
			__autofree char *path = xasprintf("%s/%s", dir, *file);

			offer_library(search, path);
		}
	}
}

static void search_linker_cache(struct search *search, const char *name)
{
	__autoclose int path_fd = open_path(search, "/etc/ld.so.cache");
	__autoclose int fd = foreign_file__open(path_fd);
	struct cache_header header;
	STRBUF(cache);

	if (fd >= 0)
		error__delete(file__read_fd(fd, "ld.so.cache", MAX_CACHE_SIZE, &cache));
	if (cache.len < sizeof(header) || !text__after(cache.data, CACHE_MAGIC))
		return;
	memcpy(&header, cache.data, sizeof(header));
	for (size_t i = 0; i < header.nr_entries; i++) {
		size_t at = sizeof(header) + i * sizeof(struct cache_entry);
		struct cache_entry entry;

		if (at + sizeof(entry) > cache.len)
			break;
		memcpy(&entry, cache.data + at, sizeof(entry));
		if (entry.name_off < cache.len && entry.path_off < cache.len &&
		    is_library_name(name, cache.data + entry.name_off))
			offer_library(search, cache.data + entry.path_off);
	}
}

/* The folders in a variable such as PATH: the process's, if there is one and it has any. */
static void list_env_dirs(const struct search *search, const char *variable, struct strlist *dirs)
{
	__autofree char *path = xasprintf("/proc/%d/environ", search->pid);
	const char *value = getenv(variable);
	STRBUF(env);

	if (search->pid)
		error__delete(file__read(AT_FDCWD, path, MAX_ENVIRON_SIZE, &env));
	for (size_t at = 0; at < env.len; at += strlen(env.data + at) + 1) {
		const char *rest = text__after(env.data + at, variable);

		if (rest && *rest == '=')
			value = rest + 1;
	}
	strlist__split(dirs, value ?: "", ":");
}

static void search_libraries(struct search *search, const char *name)
{
	STRLIST(dirs);

	list_env_dirs(search, "LD_LIBRARY_PATH", &dirs);
	array__for_each(dir, &dirs)
		search_dir(search, *dir, name);
	search_linker_cache(search, name);
	for (size_t i = 0; i < ARRAY_SIZE(library_dirs) && !search->found.nr; i++)
		search_dir(search, library_dirs[i], name);
}

static void search_programs(struct search *search)
{
	STRLIST(dirs);

	list_env_dirs(search, "PATH", &dirs);
	array__for_each(dir, &dirs) {
		__autofree char *path = xasprintf("%s/%s", *dir, search->name);
		__autoclose int fd = open_path(search, path);

		if (is_regular(fd, 0111)) {
			add_candidate(search, take_fd(&fd), path, NULL);
			return;
		}
	}
}

struct mapping_query {
	struct search *search;
	const char *path;      /* a whole path; or NULL to go by */
	const char *file_name; /* the name of a program or library */
};

static void offer_mapping(const struct task_mapping *map, void *arg)
{
	const struct mapping_query *query = arg;
	struct search *search = query->search;
	bool is_deleted = text__ends_with(map->path, DELETED_MARK);
	__autofree char *path =
		xstrndup(map->path, strlen(map->path) - (is_deleted ? strlen(DELETED_MARK) : 0));
	__autofree char *link = NULL;
	int fd;

	if (*path != '/' || !(map->prot & PROT_EXEC))
		return;
	if (query->path ? !streq(path, query->path) :
			  !streq(basename(path), query->file_name) &&
				  !is_library_name(query->file_name, basename(path)))
		return;
	link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, search->pid, map->start,
			 map->end);
	fd = open(link, O_PATH | O_CLOEXEC);
	if (fd < 0 && !is_deleted)
		fd = open_path(search, path);
	if (fd < 0 && !search->refusal)
		search->refusal = error__errno("cannot open the '%s' that process %d has mapped",
					       path, search->pid);
	add_candidate(search, fd, path, path);
}

static bool search_mappings(struct search *search, const char *path, const char *file_name)
{
	struct mapping_query query = { search, path, file_name };
	size_t before = search->found.nr;

	if (search->pid)
		procfs__for_each_mapping(search->pid, offer_mapping, &query);
	return search->found.nr > before || search->refusal;
}

/* Takes the file at PATH, or the one that the process mapped from there. */
static bool search_path(struct search *search, const char *path)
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
	if (real && search_mappings(search, real, NULL))
		return true;
	if (fd < 0)
		return false;
	add_candidate(search, take_fd(&fd), path, real);
	return true;
}

/* A relative path starts at our folder if we share the process's view, and then at its own. */
static bool search_any_path(struct search *search, const char *path)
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

static bool is_in_library_dir(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(library_dirs); i++) {
		const char *rest = text__after(path, library_dirs[i]);

		if (rest && *rest == '/' && !strchr(rest + 1, '/'))
			return true;
	}
	return false;
}

static void search_by_path(struct search *search)
{
	const char *name = search->name;

	if (search_any_path(search, name) || !is_in_library_dir(name))
		return;
	if (!search_mappings(search, NULL, basename(name)))
		search_libraries(search, basename(name));
	if (search->found.nr == 1)
		pr_notice("there is no '%s'; using '%s'", name, search->found.v->path);
}

static void search_by_name(struct search *search)
{
	__autoclose int here = search->root_fd < 0 ? open_path(search, search->name) : -1;

	if (search_mappings(search, NULL, search->name))
		return;
	if (is_regular(here, 0777))
		add_candidate(search, take_fd(&here), search->name, NULL);
	search_programs(search);
	if (!search->found.nr)
		search_libraries(search, search->name);
}

static bool same_file(const char *a, const char *b)
{
	struct stat a_st, b_st;

	return stat(a, &a_st) == 0 && stat(b, &b_st) == 0 && a_st.st_dev == b_st.st_dev &&
	       a_st.st_ino == b_st.st_ino;
}

static struct error *enter_process(struct search *search)
{
	__autofree char *root = xasprintf("/proc/%d/root", search->pid);
	__autofree char *mounts = xasprintf("/proc/%d/ns/mnt", search->pid);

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

static struct error *explain_failure(struct search *search)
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

struct error *exec_path__open(const char *name, pid_t pid, struct elf_file **out)
{
	__cleanup(
		search__release) struct search search = { .name = name, .pid = pid, .root_fd = -1 };

	if (!*name)
		return error__new(EINVAL, "the name of the program or library is empty");
	if (pid)
		TRY(enter_process(&search));
	if (strchr(name, '/'))
		search_by_path(&search);
	else
		search_by_name(&search);
	if (search.refusal || search.found.nr != 1)
		return explain_failure(&search);
	return elf_file__open_found(search.found.v->fd, search.found.v->path, out);
}
