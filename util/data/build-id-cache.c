// SPDX-License-Identifier: GPL-2.0-only
/* A file is ROOT/NAME/ID/KIND, and ROOT/.build-id/I/D is a link to its folder. */
#include "data/build-id-cache.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "data/format.h"

#define COPY_SIZE (256U << 10)

static struct error *find_root(char **root)
{
	const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");
	const char *top = chosen && *chosen ? chosen : home;
	struct stat st;

	if (!top || !*top)
		return error__new(ENOENT, "HOME is not set");
	*root = top == chosen ? xstrdup(chosen) : xasprintf("%s/.debug", home);
	/* With sudo -E, say. Its owner could steer our writes with links. */
	if ((stat(*root, &st) == 0 || stat(top, &st) == 0) && st.st_uid != geteuid())
		return error__new(EPERM, "'%s' belongs to another user", *root);
	return NULL;
}

/* Makes the folder and its link. Leaves PATH NULL if the file is there already. */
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
	dir = xasprintf("%s/%s/%s", root, name, hex.data);
	target = xasprintf("../../%s/%s", name, hex.data);
	TRY(file__make_dirs(dir, 0755));
	TRY(file__make_dirs(link_dir, 0755));
	unlink(link_path);
	if (symlink(target, link_path) < 0 && errno != EEXIST)
		return error__errno("cannot make the link '%s'", link_path);
	*path = xasprintf("%s/%s", dir, kind);
	return NULL;
}

static bool copy_content(int from, int to)
{
	__autofree char *chunk = xmalloc(COPY_SIZE);
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(from, chunk, COPY_SIZE))) > 0) {
		if (!file__write_all(to, chunk, got))
			return false;
	}
	return got == 0;
}

static struct error *copy_file(const char *source, const char *path)
{
	__autoclose int from = open(source, O_RDONLY | O_CLOEXEC);
	__autofree char *temp = xasprintf("%s.XXXXXX", path);
	__autoclose int to = from < 0 ? -1 : mkostemp(temp, O_CLOEXEC);
	struct error *err;

	if (to >= 0 && copy_content(from, to) && rename(temp, path) == 0)
		return NULL;
	err = error__errno("cannot copy '%s' to '%s'", source, path);
	if (to >= 0)
		unlink(temp);
	return err;
}

/* A second name would keep a set-ID program usable after an upgrade has replaced it. */
static bool link_file(const char *source, const char *path)
{
	struct stat st;

	return stat(source, &st) == 0 && !(st.st_mode & (S_ISUID | S_ISGID)) &&
	       link(source, path) == 0;
}

static void log_failure(struct error *err, const char *name)
{
	if (err)
		pr_debug("'%s' is not in the build ID cache: %s", name, err->message);
	error__delete(err);
}

void build_id_cache__add_file(const struct build_id *id, const char *name, const char *kind,
			      const char *source)
{
	__autofree char *path = NULL;

	log_failure(prepare(id, name, kind, &path), name);
	if (path && !link_file(source, path))
		log_failure(copy_file(source, path), name);
}

void build_id_cache__add_image(const struct build_id *id, const char *name, const char *kind,
			       const void *image, size_t size)
{
	__autofree char *path = NULL;

	log_failure(prepare(id, name, kind, &path), name);
	if (path)
		log_failure(file__replace(path, image, size), name);
}
