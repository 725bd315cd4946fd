// SPDX-License-Identifier: GPL-2.0-only
#include "probe/binary/target-files.h"

#include <sys/mman.h>

#include "arch/foreign.h"
#include "base/foreign-file.h"
#include "probe/binary/command-words.h"
#include "probe/binary/linker.h"
#include "probe/binary/process-memory.h"
#include "symbol/dynamic.h"
#include "symbol/library-name.h"

/* Of a target's many processes, these stand for all. */
#define MAX_PROCESSES 64

struct mapped {
	struct target_file *file;
	size_t rank; /* in the linker's order */
};

struct process_files {
	struct target_files *files;
	pid_t pid;
	char *root;
	ARRAY(struct mapped) mapped;
	struct runtime_addrs loaded;
};

static void process_files__release(struct process_files *scan)
{
	free(scan->root);
	array__release(&scan->mapped);
	array__release(&scan->loaded);
}

static struct target_file *find_known(const struct target_files *files, const char *path,
				      u64 mapped_inode)
{
	array__for_each(file, &files->all) {
		if ((*file)->mapped_inode == mapped_inode && streq((*file)->elf->path, path))
			return *file;
	}
	return NULL;
}

/* NULL for a file that cannot be read, or is no ELF file. */
static struct target_file *add_file(struct target_files *files, int path_fd, const char *path)
{
	__autofree struct target_file *file = xzalloc(sizeof(*file));
	__cleanup(error__deletep) struct error *err = NULL;

	if (path_fd >= 0 && fstat(path_fd, &file->st) == 0)
		err = elf_file__open_found(path_fd, path, &file->elf);
	if (err && err->code == EFOREIGN && !files->foreign)
		files->foreign = xstrdup(err->message);
	if (!file->elf)
		return NULL;
	/* A large program would otherwise use up the descriptors. */
	closep(&file->elf->fd);
	array__add(&files->all, file);
	return take_ptr(file);
}

static void link_file(struct linked_program *program, struct target_file *file)
{
	array__for_each(other, &program->files) {
		if (*other == file)
			return;
	}
	if (file)
		array__add(&program->files, file);
}

static struct target_file *get_by_path(struct target_files *files, const char *path)
{
	__autoclose int fd = foreign_file__find(NULL, path);

	return find_known(files, path, 0) ?: add_file(files, fd, path);
}

static void add_launch(struct target_files *files, const struct launch *launch)
{
	struct linker_env env = { -1, launch->program, launch->library_path, launch->preload };
	struct target_file *main_file = get_by_path(files, launch->program);
	struct linked_program *program;
	STRLIST(libraries);

	if (!main_file)
		return;
	program = array__push(&files->programs);
	program->is_ordered = true;
	program->is_launcher = launch->is_launcher;
	program->nr_direct = 1 + linker__list_loaded(&env, &libraries);
	link_file(program, main_file);
	array__for_each(path, &libraries)
		link_file(program, get_by_path(files, *path));
}

static void add_command(struct target_files *files, char *const *argv)
{
	__cleanup(launches__release) struct launches launches = { 0 };

	launches__find(&launches, argv);
	for (int round = 0; round < 2; round++) {
		array__for_each(launch, &launches) {
			if (launch->is_launcher == round)
				add_launch(files, launch);
		}
	}
}

static void add_mapping(const struct task_mapping *map, void *arg)
{
	struct process_files *scan = arg;
	__autofree char *path = procfs__plain_path(map->path);
	struct target_file *file;
	__autoclose int fd = -1;

	if (!(map->prot & PROT_EXEC) || *path != '/')
		return;
	file = find_known(scan->files, path, map->inode);
	if (!file) {
		fd = procfs__find_mapped(scan->pid, map);
		if (fd < 0)
			fd = foreign_file__find(scan->root, path);
		file = add_file(scan->files, fd, path);
		if (!file)
			return;
		file->mapped_inode = map->inode;
		file->root = foreign_file__is_our_root(scan->root) ? NULL : xstrdup(scan->root);
	}
	array__add(&scan->mapped, { file, SIZE_MAX });
}

static void rank_mapping(const struct task_mapping *map, void *arg)
{
	struct process_files *scan = arg;

	for (size_t i = 0; map->inode && i < scan->loaded.nr; i++) {
		if (scan->loaded.v[i] < map->start || scan->loaded.v[i] >= map->end)
			continue;
		array__for_each(mapped, &scan->mapped) {
			if (mapped->file->mapped_inode == map->inode &&
			    text__after(map->path, mapped->file->elf->path))
				mapped->rank = i;
		}
	}
}

static int compare_ranks(const void *left, const void *right)
{
	const struct mapped *a = left, *b = right;

	return compare(a->rank, b->rank) ?: strcmp(a->file->elf->path, b->file->elf->path);
}

/* Processes that run one program share its entry, and the first of them gives the order. */
static struct linked_program *get_program(struct process_files *scan, struct target_file *main_file)
{
	struct linked_program *program;

	array__for_each(known, &scan->files->programs) {
		if (known->files.v[0] == main_file)
			return known;
	}
	process_memory__list_loaded(scan->pid, main_file->elf, &scan->loaded);
	if (scan->loaded.nr)
		procfs__for_each_mapping(scan->pid, rank_mapping, scan);
	array__sort(&scan->mapped, compare_ranks);
	program = array__push(&scan->files->programs);
	program->is_ordered = scan->loaded.nr > 0;
	program->nr_direct = SIZE_MAX;
	link_file(program, main_file);
	return program;
}

static void add_process(struct target_files *files, pid_t pid)
{
	__cleanup(process_files__release) struct process_files scan = {
		.files = files, .pid = pid, .root = xasprintf("/proc/%d/root", pid)
	};
	__autofree char *path = procfs__read_program(pid);
	struct target_file *main_file = NULL;
	struct linked_program *program;

	procfs__for_each_mapping(pid, add_mapping, &scan);
	array__for_each(mapped, &scan.mapped) {
		if (!main_file || streq(mapped->file->elf->path, path ?: ""))
			main_file = mapped->file;
	}
	if (!main_file)
		return;
	program = get_program(&scan, main_file);
	array__for_each(mapped, &scan.mapped)
		link_file(program, mapped->file);
}

void target_files__list(struct target_files *files, const struct probe_target *target, pid_t pid)
{
	__autoarray struct pid_list pids = { 0 };

	if (files->is_listed)
		return;
	files->is_listed = true;
	if (target->argv)
		add_command(files, target->argv);
	if (target->list_processes && !target->is_machine)
		target->list_processes(target->arg, &pids);
	else if (pid)
		array__add(&pids, pid);
	for (size_t i = 0; i < min(pids.nr, (size_t)MAX_PROCESSES); i++)
		add_process(files, procfs__live_thread(pids.v[i]));
}

void target_files__release(struct target_files *files)
{
	array__for_each(program, &files->programs)
		array__release(&program->files);
	array__release(&files->programs);
	array__for_each(file, &files->all) {
		symtab__release(&(*file)->exports);
		elf_file__delete((*file)->elf);
		free((*file)->root);
		free(*file);
	}
	array__release(&files->all);
	free(files->foreign);
}

const struct symtab *target_file__exports(struct target_file *file)
{
	if (!file->has_read_exports)
		symtab__add_exports(&file->exports, file->elf);
	file->has_read_exports = true;
	symtab__sort(&file->exports);
	return &file->exports;
}

char *target_file__short_name(const struct target_file *file)
{
	const char *base = basename(file->elf->path), *ending = strstr(base, ".so");
	__autofree char *stem = ending ? xstrndup(base, ending - base) : NULL;

	if (stem && !dynamic__is_program(file->elf) && library_name__matches(stem, base))
		return take_ptr(stem);
	return xstrdup(file->elf->path);
}
