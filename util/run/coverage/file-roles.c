// SPDX-License-Identifier: GPL-2.0-only
#include "run/coverage/file-roles.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <uthash.h>

#include "base/foreign-file.h"
#include "base/search.h"
#include "symbol/dynamic.h"
#include "symbol/library-name.h"

/* The cache starts afresh at this size, as a long run may see any number of files. */
#define MAX_KNOWN 16384

struct role_key {
	u32 major, minor;
	u64 inode;
};

struct known_file {
	struct role_key key;
	char *path; /* a number is used again once its file is deleted */
	struct file_role facts;
	UT_hash_handle hh;
};

/* What is needed of a probed file, read while it is sure to be unchanged. */
struct original {
	const struct probed_file *probed;
	char *soname;
	struct strlist exports; /* every alias of its probed functions, as "malloc" is one */
	bool is_on_tmpfs;
};

struct file_roles {
	ARRAY(struct original) originals;
	struct known_file *known;
	bool may_open, has_library;
};

static void read_original(struct original *original, const struct probed_file *probed)
{
	const struct probe_file *file = probed->file;
	__autoarray ARRAY(u64) addrs = { 0 };
	struct statfs fs;

	original->probed = probed;
	original->soname = xstrdup(dynamic__string(file->elf, DT_SONAME) ?: "");
	original->is_on_tmpfs = fstatfs(file->fd, &fs) == 0 && fs.f_type == TMPFS_MAGIC;
	if (file->is_program)
		return;
	array__for_each(item, &probed->sites)
		array__add(&addrs, item->site->addr);
	array__sort(&addrs, compare_u64);
	dynamic__list_exports_at(file->elf, addrs.v, addrs.nr, &original->exports);
}

struct file_roles *file_roles__new(const struct probed_files *probed, bool may_open)
{
	struct file_roles *files = xzalloc(sizeof(*files));

	files->may_open = may_open && probed->nr;
	array__for_each(file, probed) {
		read_original(array__push(&files->originals), file);
		files->has_library |= !file->file->is_program;
	}
	return files;
}

static void forget_all(struct file_roles *files)
{
	struct known_file *next = files->known;

	HASH_CLEAR(hh, files->known);
	while (next) {
		__autofree struct known_file *known = next;

		next = known->hh.next;
		gaps__release(&known->facts.gaps);
		free(known->path);
	}
}

void file_roles__delete(struct file_roles *files)
{
	forget_all(files);
	array__for_each(original, &files->originals) {
		free(original->soname);
		strlist__release(&original->exports);
	}
	array__release(&files->originals);
	free(files);
}

/*
 * On overlayfs and btrfs, stat() and a mapping differ on the device, of which one is then virtual
 * (major 0), and overlayfs may put a layer's number in the inode's high bits.
 */
static bool is_original(const struct original *original, const struct task_mapping *map)
{
	const struct probe_file *file = original->probed->file;
	__autofree char *path = NULL;

	if ((u32)map->inode != (u32)file->st.st_ino)
		return false;
	if (makedev(map->major, map->minor) == file->st.st_dev)
		return true;
	if (original->is_on_tmpfs || (map->major && major(file->st.st_dev)))
		return false;
	path = procfs__plain_path(map->path);
	return streq(basename(path), basename(file->path));
}

const struct probed_file *file_roles__find_probed(const struct file_roles *files,
						  const struct task_mapping *map)
{
	array__for_each(original, &files->originals) {
		if (is_original(original, map))
			return original->probed;
	}
	return NULL;
}

bool probed_file__is_c_library(const struct probed_file *file)
{
	return library_name__matches("libc", basename(file->file->path));
}

/* The process may be long gone, and the path may be another file's by now. */
static struct elf_file *open_mapped(pid_t pid, const struct task_mapping *map, const char *path)
{
	__autofree char *root = xasprintf("/proc/%d/root", pid);
	struct elf_file *file = NULL;

	for (int way = 0; way < 3 && !file; way++) {
		__autoclose int fd = !way ? procfs__find_mapped(pid, map) :
					    foreign_file__find(way == 1 ? root : NULL, path);
		struct stat st;

		if (fd >= 0 && fstat(fd, &st) == 0 && (u32)st.st_ino == (u32)map->inode)
			error__delete(elf_file__open_found(fd, path, &file));
	}
	return file;
}

static bool is_copy(const struct original *original, const char *path, const struct elf_file *file)
{
	const struct probe_file *probed = original->probed->file;

	return library_name__is_version(basename(path), basename(probed->path)) ||
	       (file && build_id__equal(&file->build_id, &probed->elf->build_id)) ||
	       (file && *original->soname &&
		streq(dynamic__string(file, DT_SONAME) ?: "", original->soname));
}

static bool needs(const struct elf_file *file, const char *soname)
{
	STRLIST(needed);

	dynamic__list_needed(file, &needed);
	return strlist__has(&needed, soname);
}

/* A program may have a library built in, and any file may take over its functions, as malloc's. */
static void find_own_code(const struct original *original, const struct elf_file *file,
			  struct gaps *gaps)
{
	struct gap gap = { .file = original->probed, .detail = file->path };
	bool is_program = dynamic__is_program(file);
	__autofree char *detail = NULL;
	const char *function;
	size_t nr;

	/* Older dynamic linkers have a malloc() for their own start. */
	if (text__after(basename(file->path), "ld-"))
		return;
	if (original->probed->file->precedes_libc &&
	    library_name__matches("libc", basename(file->path)))
		return;
	nr = dynamic__count_defined(file, ".dynsym", &original->exports, &function);
	/* A program that was linked with the library exports every name that they share. */
	if (!nr && is_program && !needs(file, original->soname))
		nr = dynamic__count_defined(file, ".symtab", &original->exports, &function);
	if (is_program && !dynamic__interpreter(file)) {
		bool would_show = original->exports.nr && elf_file__section(file, ".symtab", NULL);

		gap.kind = GAP_STATIC;
		gap.is_tentative =
			!function && (would_show || !probed_file__is_c_library(original->probed));
		gaps__add(gaps, &gap);
	} else if (function) {
		gap.kind = GAP_OWN_FUNCTION;
		gap.detail = detail = nr == 1 ? xasprintf("'%s' in '%s'", function, file->path) :
						xasprintf("'%s' in '%s', with %zu more like it",
							  function, file->path, nr - 1);
		gaps__add(gaps, &gap);
	}
}

static void judge(const struct file_roles *files, pid_t pid, const struct task_mapping *map,
		  struct known_file *known)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	const struct probed_file *copied = NULL;

	known->facts.probed = file_roles__find_probed(files, map);
	if (known->facts.probed)
		return;
	if (files->may_open && (files->has_library || !strstr(basename(known->path), ".so")))
		file = open_mapped(pid, map, known->path);
	array__for_each(original, &files->originals) {
		if (is_copy(original, known->path, file) &&
		    (!copied || streq(known->path, original->probed->file->path)))
			copied = original->probed;
	}
	if (copied) {
		gaps__add(&known->facts.gaps,
			  &(struct gap){ .kind = streq(known->path, copied->file->path) ?
							 GAP_REPLACED :
							 GAP_OTHER_COPY,
					 .file = copied,
					 .detail = known->path });
		return;
	}
	array__for_each(original, &files->originals) {
		if (file && !original->probed->file->is_program)
			find_own_code(original, file, &known->facts.gaps);
	}
}

const struct file_role *file_roles__get(struct file_roles *files, pid_t pid,
					const struct task_mapping *map)
{
	const struct role_key key = { map->major, map->minor, map->inode };
	__autofree char *path = NULL;
	struct known_file *known;

	if (!map->inode)
		return NULL;
	path = procfs__plain_path(map->path);
	if (HASH_COUNT(files->known) >= MAX_KNOWN)
		forget_all(files);
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each byte is set */
	HASH_FIND(hh, files->known, &key, sizeof(key), known);
	if (known && streq(known->path, path))
		return &known->facts;
	if (!known) {
		known = xzalloc(sizeof(*known));
		known->key = key;
		HASH_ADD(hh, files->known, key, sizeof(key), known);
	}
	gaps__release(&known->facts.gaps);
	free(known->path);
	known->path = take_ptr(path);
	judge(files, pid, map, known);
	return &known->facts;
}
