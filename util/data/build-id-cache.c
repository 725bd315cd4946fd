// SPDX-License-Identifier: GPL-2.0-only
/* A file is ROOT/NAME/ID/KIND, and ROOT/.build-id/I/D is a link to its directory. */
#include "data/build-id-cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/new-file.h"
#include "base/safe-file.h"
#include "data/format.h"
#include "symbol/elf-limits.h"

#define COPY_SIZE (256U << 10)

static struct error *find_root(char **root)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	const char *top = chosen && *chosen ? chosen : home;

	if (!top || !*top)
		return error__new(ENOENT, "HOME is not set");
	*root = top == chosen ? xstrdup(chosen) : xasprintf("%s/.debug", home);
	return safe_file__make_dirs(*root);
}

/* Makes the directory and its link. Leaves PATH NULL if the file is there already. */
static struct error *prepare(const struct build_id *id, const char *name, const char *kind,
			     char **path)
{
	__autofree char *root = NULL, *dir = NULL, *link_dir = NULL;
	__autofree char *link_path = NULL, *target = NULL, *known = NULL;
	STRBUF(hex);

	for (size_t i = 0; i < id->size && i < DATA_BUILD_ID_SIZE; i++)
		strbuf__addf(&hex, "%02x", id->bytes[i]);
	TRY(find_root(&root));
	link_dir = xasprintf("%s/.build-id/%.2s", root, hex.data);
	link_path = xasprintf("%s/%s", link_dir, hex.data + 2);
	known = xasprintf("%s/%s", link_path, kind);
	if (access(known, F_OK) == 0)
		return NULL;
	name += name[0] == '/';
	if (text__after(name, ".build-id") || text__after(name, "../") || strstr(name, "/../"))
		return error__new(EINVAL, "its name would lead elsewhere");
	dir = xasprintf("%s/%s/%s", root, name, hex.data);
	target = xasprintf("../../%s/%s", name, hex.data);
	TRY(safe_file__make_dirs(dir));
	TRY(safe_file__make_dirs(link_dir));
	unlink(link_path);
	if (symlink(target, link_path) < 0 && errno != EEXIST)
		return error__errno("cannot make the link '%s'", link_path);
	*path = xasprintf("%s/%s", dir, kind);
	return NULL;
}

static bool copy_content(int from, int to, off_t max_size)
{
	__autofree char *chunk = xmalloc(COPY_SIZE);
	ssize_t got = -1;

	for (off_t at = 0; at <= max_size && (got = pread(from, chunk, COPY_SIZE, at)) > 0;
	     at += got) {
		if (!file__write_all(to, chunk, got))
			return false;
	}
	return got == 0;
}

static struct error *copy_file(int from, const char *path)
{
	off_t max_size = (off_t)elf_limits__max_content(from);
	__autofree char *dir = xstrndup(path, basename(path) - path);
	__autoclose int dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	__autoclose int to = -1;
	char *temp = NULL;
	struct error *err;
	struct stat st;

	if (fstat(from, &st) < 0 || st.st_size > max_size)
		return error__new(EFBIG, "it is mostly holes");
	to = new_file__open(dir_fd, basename(path), &temp);
	if (to >= 0 && copy_content(from, to, max_size) &&
	    new_file__name(to, dir_fd, basename(path), &temp))
		return NULL;
	err = error__errno("cannot copy it to '%s'", path);
	new_file__discard(dir_fd, &temp);
	return err;
}

/*
 * A hard link would keep a set-ID program usable after an upgrade has replaced it, and would let
 * another user change what is in the cache.
 */
static bool link_file(int from, const char *path)
{
	__autofree char *source = file__fd_path(from);
	struct stat st;

	return fstat(from, &st) == 0 && !(st.st_mode & (S_ISUID | S_ISGID | S_IWGRP | S_IWOTH)) &&
	       (!st.st_uid || st.st_uid == geteuid()) &&
	       linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static void log_failure(struct error *err, const char *name)
{
	if (err)
		pr_debug("'%s' is not in the build ID cache: %s", name, err->message);
	error__delete(err);
}

void build_id_cache__add_file(const struct build_id *id, const char *name, const char *kind, int fd)
{
	__autofree char *path = NULL;

	log_failure(prepare(id, name, kind, &path), name);
	if (path && !link_file(fd, path))
		log_failure(copy_file(fd, path), name);
}

void build_id_cache__add_image(const struct build_id *id, const char *name, const char *kind,
			       const void *image, size_t size)
{
	__autofree char *path = NULL;

	log_failure(prepare(id, name, kind, &path), name);
	if (path)
		log_failure(safe_file__replace(path, image, size), name);
}
