// SPDX-License-Identifier: GPL-2.0-only
#include "machine/mapped-file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "base/foreign-file.h"
#include "base/log.h"
#include "symbol/vdso.h"

struct mapped_file *mapped_file__new(const struct file_id *id, const char *path)
{
	static const char deleted[] = " (deleted)";
	struct mapped_file *file = xzalloc(sizeof(*file));

	file->id = *id;
	file->path = xstrdup(path);
	if (text__ends_with(path, deleted))
		file->path[strlen(path) - strlen(deleted)] = '\0';
	file->fd = file->root_fd = -1;
	return file;
}

void mapped_file__delete(struct mapped_file *file)
{
	closep(&file->fd);
	closep(&file->root_fd);
	free(file->path);
	free(file);
}

struct own_mapping {
	u64 addr;
	struct file_id id;
};

static void match_own_mapping(const struct task_mapping *map, void *arg)
{
	struct own_mapping *own = arg;

	if (map->start == own->addr)
		own->id = (struct file_id){ map->inode, map->major, map->minor };
}

/* On overlayfs and btrfs, a mapping shows other numbers than stat() does. */
static bool is_same_file(int fd, const struct file_id *id)
{
	struct own_mapping own = { 0 };
	struct stat st;
	void *page;

	if (fstat(fd, &st) == 0 && st.st_ino == id->inode &&
	    st.st_dev == makedev(id->major, id->minor))
		return true;
	page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (page == MAP_FAILED)
		return false;
	own.addr = (uintptr_t)page;
	procfs__for_each_mapping(getpid(), match_own_mapping, &own);
	munmap(page, 1);
	return !memcmp(&own.id, id, sizeof(*id));
}

/* A path that leads through the process itself needs no more proof than the inode's number. */
static void try_path(struct mapped_file *file, const char *root, const char *path, bool is_theirs)
{
	__autoclose int path_fd = file->fd < 0 ? foreign_file__find(root, path) : -1;
	__autoclose int fd = foreign_file__open(path_fd);
	struct stat st;

	if (fd >= 0 && ((is_theirs && fstat(fd, &st) == 0 && st.st_ino == file->id.inode) ||
			is_same_file(fd, &file->id)))
		file->fd = take_fd(&fd);
}

void mapped_file__open(struct mapped_file *file, pid_t pid, const struct task_mapping *map)
{
	__autofree char *mapped =
		xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, map->start, map->end);
	__autofree char *root = xasprintf("/proc/%d/root", pid);

	try_path(file, NULL, mapped, true);
	try_path(file, root, map->path, true);
	try_path(file, NULL, map->path, false);
	if (file->fd >= 0 && !foreign_file__is_our_root(root))
		file->root_fd = open(root, O_PATH | O_CLOEXEC);
}

bool mapped_file__read(struct mapped_file *file)
{
	__autofree char *root = file__fd_path(file->root_fd);
	__cleanup(error__deletep) struct error *err = NULL;
	struct elf_file *elf = NULL;
	char magic[SELFMAG];

	if (file->fd >= 0) {
		ssize_t size = pread(file->fd, magic, SELFMAG, 0);

		/* A read that fails does not show that the file is something else. */
		if (fstat(file->fd, &file->stat) != 0 ||
		    (size >= 0 && (size != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)))
			return false;
		err = elf_file__open_found(file->fd, file->path, &elf);
	} else if (streq(file->path, VDSO_NAME)) {
		err = vdso__open(&elf);
	} else {
		err = error__new(ENOENT, "'%s' was gone before it could be opened", file->path);
	}
	if (err && (err->code == EFBIG || err->code == ENOMEM))
		pr_warning("%s", err->message);
	else if (err)
		pr_debug("%s", err->message);
	else
		file->dso = dso__new(elf, file->root_fd >= 0 ? root : NULL);
	return true;
}

bool mapped_file__has_changed(const struct mapped_file *file)
{
	const struct stat *then = &file->stat;
	struct stat now;

	return file->fd >= 0 && fstat(file->fd, &now) == 0 &&
	       (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
		now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}
