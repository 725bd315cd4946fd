// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/debug-file.h"

#include <dlfcn.h>
#include <libgen.h>
#include <zlib.h>

#include "base/decompress.h"
#include "base/foreign-file.h"
#include "base/log.h"
#include "base/text.h"
#include "symbol/elf-limits.h"

#define DEBUG_DIR "/usr/lib/debug"
#define MINI_MAX_SIZE (256U << 20)

/* What identifies the debug file that is wanted. */
struct debug_file_query {
	const char *owner; /* for messages */
	const struct build_id *id;
	const char *link_name; /* or NULL */
	u32 link_crc;
};

static bool is_same_build(const struct debug_file_query *wanted, const struct elf_file *file)
{
	if (wanted->id->size && file->build_id.size)
		return build_id__equal(wanted->id, &file->build_id);
	return wanted->link_name && file->size <= elf_limits__max_content(file->fd) &&
	       crc32_z(0, file->image, file->size) == wanted->link_crc;
}

static __printf(3, 4) struct elf_file *try_path(const struct debug_file_query *wanted,
						const char *root, const char *fmt, ...)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;
	__autofree char *path = NULL;
	__autoclose int path_fd = -1;
	struct error *err;
	va_list args;

	va_start(args, fmt);
	path = xvasprintf(fmt, args);
	va_end(args);
	path_fd = foreign_file__find(root, path);
	if (path_fd < 0)
		return NULL;
	err = elf_file__open_found(path_fd, path, &file);
	if (err) {
		error__warn(error__wrap(err, "ignoring a debug file of '%s'", wanted->owner));
		return NULL;
	}
	if (!is_same_build(wanted, file)) {
		pr_warning("ignoring the stale debug file '%s': it is from another build of '%s'",
			   path, wanted->owner);
		return NULL;
	}
	/* A link may name the stripped file itself. */
	if (wanted->link_name && !elf_file__has_dwarf(file) &&
	    !elf_file__section(file, ".symtab", NULL))
		return NULL;
	pr_debug("the debug file of '%s' is '%s'", wanted->owner, path);
	return take_ptr(file);
}

static struct elf_file *find_by_id(const struct debug_file_query *wanted, const char *root)
{
	struct build_id_text id = build_id__text(wanted->id);

	if (wanted->id->size < 2)
		return NULL;
	return try_path(wanted, root, DEBUG_DIR "/.build-id/%.2s/%s.debug", id.hex, id.hex + 2);
}

/* The directory of the file, with symbolic links resolved. */
static char *dir_of(const struct elf_file *file, const char *root)
{
	__autofree char *path = foreign_file__path(root, file->fd) ?: xstrdup(file->path);

	return xstrdup(dirname(path));
}

static struct elf_file *find_by_link(const struct debug_file_query *wanted,
				     const struct elf_file *file, const char *root)
{
	const char *name = wanted->link_name;
	__autofree char *dir = NULL;

	if (!name)
		return NULL;
	dir = dir_of(file, root);
	return try_path(wanted, root, "%s/%s", dir, name)                ?:
		       try_path(wanted, root, "%s/.debug/%s", dir, name) ?:
		       try_path(wanted, root, DEBUG_DIR "%s/%s", dir, name);
}

/* A process under another root can name files of ours only in the debug directory. */
static struct elf_file *find_in_our_debug_dir(const struct debug_file_query *wanted,
					      const char *path)
{
	__autofree char *real = realpath(path, NULL), *dir = realpath(DEBUG_DIR, NULL);
	const char *rest = real && dir ? text__after(real, dir) : NULL;

	return rest && *rest == '/' ? try_path(wanted, NULL, "%s", real) : NULL;
}

/* libdebuginfod depends on some thirty libraries, so it is loaded only when a server is set. */
static struct elf_file *find_on_server(const struct debug_file_query *wanted)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	int (*find)(void *client, const u8 *id, int size, char **path);
	void (*end)(void *client);
	void *(*begin)(void);
	__autofree char *path = NULL;
	__autoclose int fd = -1;
	void *library, *client;

	if (!wanted->id->size || !urls || !urls[strspn(urls, TEXT_BLANKS)])
		return NULL;
	library = dlopen("libdebuginfod.so.1", RTLD_NOW);
	if (!library) {
		pr_warning("DEBUGINFOD_URLS is ignored: %s", dlerror());
		return NULL;
	}
	begin = dlsym(library, "debuginfod_begin");
	find = dlsym(library, "debuginfod_find_debuginfo");
	end = dlsym(library, "debuginfod_end");
	client = begin && find && end ? begin() : NULL;
	if (!client)
		return NULL;
	fd = find(client, wanted->id->bytes, (int)wanted->id->size, &path);
	end(client);
	if (fd < 0) {
		pr_debug("debuginfod has nothing for '%s': %s", wanted->owner, strerror(-fd));
		return NULL;
	}
	return try_path(wanted, NULL, "%s", path);
}

/* The section holds a file's name, padding to four bytes, and a checksum. */
static void read_link(const struct elf_file *file, struct debug_file_query *wanted)
{
	size_t size = 0;
	const char *link = elf_file__section_data(file, ".gnu_debuglink", &size);

	if (!link || round_up(strnlen(link, size) + 1, 4) + sizeof(u32) > size || !*link ||
	    strchr(link, '/'))
		return;
	wanted->link_name = link;
	memcpy(&wanted->link_crc, link + round_up(strlen(link) + 1, 4), sizeof(u32));
}

struct elf_file *debug_file__find_local(const struct elf_file *file, const char *root)
{
	struct debug_file_query wanted = { .owner = file->path, .id = &file->build_id };

	read_link(file, &wanted);
	return (root ? find_by_id(&wanted, root) : NULL) ?:
		       find_by_id(&wanted, NULL)         ?:
							   find_by_link(&wanted, file, root);
}

struct elf_file *debug_file__find(const struct elf_file *file, const char *root)
{
	struct debug_file_query wanted = { .owner = file->path, .id = &file->build_id };

	return debug_file__find_local(file, root) ?: find_on_server(&wanted);
}

struct elf_file *debug_file__find_by_id(const struct build_id *id)
{
	struct build_id_text text = build_id__text(id);
	struct debug_file_query wanted = { .owner = text.hex, .id = id };

	return find_by_id(&wanted, NULL) ?: find_on_server(&wanted);
}

struct elf_file *debug_file__find_alt(const struct elf_file *file, const char *name,
				      const struct build_id *id, const char *root)
{
	struct debug_file_query wanted = { .owner = file->path, .id = id };
	__autofree char *dir = dir_of(file, root);
	__autofree char *path = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", dir, name);

	return try_path(&wanted, root, "%s", path) ?:
		       (root ? find_in_our_debug_dir(&wanted, path) ?: find_by_id(&wanted, root) : NULL) ?:
		       find_by_id(&wanted, NULL) ?:
						   find_on_server(&wanted);
}

struct elf_file *debug_file__open_mini(const struct elf_file *file)
{
	struct elf_file *mini = NULL;
	struct error *err;
	const void *packed;
	STRBUF(image);
	size_t size;

	packed = elf_file__section_data(file, ".gnu_debugdata", &size);
	if (!packed)
		return NULL;
	err = decompress(packed, size, MINI_MAX_SIZE, &image);
	if (!err) {
		size = image.len;
		err = elf_file__from_memory(strbuf__detach(&image), size, ".gnu_debugdata", &mini);
	}
	error__warn(error__wrap(err, "ignoring the packed symbols of '%s'", file->path));
	return mini;
}
