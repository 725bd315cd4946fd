// SPDX-License-Identifier: GPL-2.0-only
/*
 * The linker loads what is preloaded, and then what each object needs, breadth first. A name that
 * is loaded already is not looked for again. Otherwise the order of the places is:
 *
 *   glibc  the DT_RPATH of the object that asks and of those that led to it, unless it has a
 *          DT_RUNPATH; LD_LIBRARY_PATH; its own DT_RUNPATH; ld.so.cache; the standard directories.
 *          In each place, a build for this CPU under glibc-hwcaps/ comes first.
 *   musl   LD_LIBRARY_PATH; either tag of the object that asks and of those that led to it; the
 *          directories in /etc/ld-musl-ARCH.path, or else the standard ones.
 *
 * A wrong answer is not silent, as run/coverage/coverage.h checks what the target really maps.
 */
#include "probe/binary/linker.h"

#include "arch/arch.h"
#include "arch/hwcaps.h"
#include "base/file.h"
#include "base/foreign-file.h"
#include "symbol/dynamic.h"
#include "symbol/library-name.h"

#define MAX_SETTING_SIZE (64U << 20)
#define MAX_OBJECTS 1024
#define MAX_PLACES 1024
/* Stands for the cache in a list of directories. */
#define CACHE_PATH "/etc/ld.so.cache"

static const char *const standard_dirs[] = {
	"/lib/" ARCH_MULTIARCH,
	"/usr/lib/" ARCH_MULTIARCH,
	"/lib64",
	"/usr/lib64",
	"/lib",
	"/usr/lib",
	"/usr/local/lib",
	"/usr/local/lib64",
};

/* musl's linker answers to these names itself. */
static const char *const musl_parts[] = {
	"libc.", "libm.", "libdl.", "librt.", "libpthread.", "libutil.", "libxnet.",
};

/* Offsets in the cache count from the start of the file. */
#define CACHE_MAGIC "glibc-ld.so.cache1.1"

struct ld_cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	u32 nr_entries;
	u32 unused[6];
};

struct ld_cache_entry {
	u32 flags, name_off, path_off, os_version;
	u64 hwcap;
};

struct loaded {
	char *asked_as;
	struct elf_file *file; /* its path is the one that was found, with any links in it */
	size_t parent;         /* the object that asked for it; the program is number 0 */
};

struct linker_search {
	const struct linker_env *env;
	bool is_musl, has_read_cache;
	struct strbuf cache;
	ARRAY(struct loaded) objects;
};

static void linker_search__release(struct linker_search *linker)
{
	array__for_each(object, &linker->objects) {
		free(object->asked_as);
		elf_file__delete(object->file);
	}
	array__release(&linker->objects);
	strbuf__release(&linker->cache);
}

/* NULL unless it is an ELF file for this machine: the linker passes over any other. */
static struct elf_file *open_object(const struct linker_search *linker, const char *path)
{
	__autoclose int fd = foreign_file__find_at(linker->env->root_fd, path);
	struct elf_file *file = NULL;

	if (fd >= 0)
		error__delete(elf_file__open_found(fd, path, &file));
	return file;
}

static void read_setting(const struct linker_search *linker, const char *path, struct strbuf *text)
{
	__autoclose int path_fd = foreign_file__find_at(linker->env->root_fd, path);
	__autoclose int fd = foreign_file__open(path_fd);

	if (fd >= 0)
		error__delete(file__read_fd(fd, path, MAX_SETTING_SIZE, text));
}

static int level_of(const char *path)
{
	const char *prefix = arch__hwcaps().prefix, *dir = strstr(path, prefix);

	return dir ? dir[strlen(prefix)] - '0' : HWCAPS_BASE_LEVEL;
}

/* Replaces $NAME and ${NAME} in *TEXT. */
static void substitute(char **text, const char *name, const char *value)
{
	__autofree char *braced = xasprintf("{%s}", name);
	__autofree char *old = *text;
	STRBUF(new);

	for (const char *at = old; *at && new.len < MAX_SETTING_SIZE;) {
		const char *rest =
			*at == '$' ? text__after(at + 1, name) ?: text__after(at + 1, braced) :
				     NULL;

		if (rest)
			strbuf__addstr(&new, value);
		else
			strbuf__addch(&new, *at);
		at = rest ?: at + 1;
	}
	*text = xstrdup(strbuf__str(&new));
}

/* What $LIB and $PLATFORM mean is built into the linker, so each usual meaning is added. */
static void add_expanded(const struct linker_search *linker, size_t object, const char *text,
			 struct strlist *paths)
{
	static const char *const libs[] = { ("lib/" ARCH_MULTIARCH), "lib64", "lib" };
	static const char *const platforms[] = { ARCH_LINKER_PLATFORMS };
	const char *path = object < linker->objects.nr ? linker->objects.v[object].file->path : "";
	__autofree char *origin = xasprintf("%.*s.", (int)(basename(path) - path), path);

	for (size_t i = 0; i < ARRAY_SIZE(libs) * ARRAY_SIZE(platforms); i++) {
		__autofree char *expanded = xstrdup(text);

		substitute(&expanded, "LIB", libs[i / ARRAY_SIZE(platforms)]);
		substitute(&expanded, "PLATFORM", platforms[i % ARRAY_SIZE(platforms)]);
		substitute(&expanded, "ORIGIN", origin);
		if (paths->nr < MAX_PLACES && !strlist__has(paths, expanded))
			strlist__add(paths, expanded);
		if (!strchr(text, '$'))
			return;
	}
}

/* To glibc, an empty piece of a list is the current directory. */
static void add_dirs(const struct linker_search *linker, size_t object, const char *list,
		     const char *separators, struct strlist *dirs)
{
	__autofree char *copy = list && *list ? xstrdup(list) : NULL;

	for (char *rest = copy, *dir; (dir = strsep(&rest, separators)) && dirs->nr < MAX_PLACES;) {
		if (*dir || !linker->is_musl)
			add_expanded(linker, object, *dir ? dir : ".", dirs);
	}
}

static const char *tag_of(const struct linker_search *linker, size_t object, s64 tag)
{
	return object < linker->objects.nr ? dynamic__string(linker->objects.v[object].file, tag) :
					     NULL;
}

static void add_inherited_dirs(const struct linker_search *linker, size_t object,
			       struct strlist *dirs)
{
	for (;; object = linker->objects.v[object].parent) {
		const char *runpath = tag_of(linker, object, DT_RUNPATH);

		if (linker->is_musl || !runpath)
			add_dirs(linker, object, runpath ?: tag_of(linker, object, DT_RPATH), ":",
				 dirs);
		if (!object)
			return;
	}
}

static void list_musl_places(const struct linker_search *linker, size_t asker, struct strlist *dirs)
{
	STRBUF(setting);

	add_dirs(linker, 0, linker->env->library_path, ":\n", dirs);
	add_inherited_dirs(linker, asker, dirs);
	read_setting(linker, "/etc/ld-musl-" ARCH_MUSL_NAME ".path", &setting);
	add_dirs(linker, 0, setting.len ? setting.data : "/lib:/usr/local/lib:/usr/lib", ":\n",
		 dirs);
}

static void list_glibc_places(const struct linker_search *linker, size_t asker,
			      struct strlist *dirs)
{
	const char *runpath = tag_of(linker, asker, DT_RUNPATH);
	struct hwcaps hwcaps = arch__hwcaps();
	STRLIST(own);

	if (!runpath)
		add_inherited_dirs(linker, asker, &own);
	add_dirs(linker, 0, linker->env->library_path, ":;", &own);
	add_dirs(linker, asker, runpath, ":", &own);
	array__for_each(dir, &own) {
		for (int level = hwcaps.level; level > HWCAPS_BASE_LEVEL; level--)
			array__add(dirs, xasprintf("%s%s%d", *dir, hwcaps.prefix, level));
		strlist__add(dirs, *dir);
	}
	strlist__add(dirs, CACHE_PATH);
	for (size_t i = 0; i < ARRAY_SIZE(standard_dirs); i++)
		strlist__add(dirs, standard_dirs[i]);
}

static void list_places(const struct linker_search *linker, size_t asker, struct strlist *places)
{
	if (linker->is_musl)
		list_musl_places(linker, asker, places);
	else
		list_glibc_places(linker, asker, places);
}

static bool answers_to(const char *name, bool is_short, const char *file)
{
	return is_short ? library_name__matches(name, file) : streq(name, file);
}

static void list_cached(struct linker_search *linker, const char *name, bool is_short,
			struct strlist *paths)
{
	const struct strbuf *cache = &linker->cache;
	struct ld_cache_header header;
	STRLIST(all);

	if (!linker->has_read_cache)
		read_setting(linker, CACHE_PATH, &linker->cache);
	linker->has_read_cache = true;
	if (cache->len < sizeof(header) || !text__after(cache->data, CACHE_MAGIC))
		return;
	memcpy(&header, cache->data, sizeof(header));
	for (size_t i = 0; i < header.nr_entries && all.nr < MAX_PLACES; i++) {
		size_t at = sizeof(header) + i * sizeof(struct ld_cache_entry);
		struct ld_cache_entry entry;

		if (at + sizeof(entry) > cache->len)
			break;
		memcpy(&entry, cache->data + at, sizeof(entry));
		if (entry.name_off < cache->len && entry.path_off < cache->len &&
		    answers_to(name, is_short, cache->data + entry.name_off))
			strlist__add(&all, cache->data + entry.path_off);
	}
	for (int level = arch__hwcaps().level; level >= HWCAPS_BASE_LEVEL; level--) {
		array__for_each(path, &all) {
			/*
			 * ldconfig lists musl's linker, which is no C library for glibc's programs.
			 */
			if (level_of(*path) == level &&
			    (!strstr(*path, "/ld-musl-") || strstr(name, "musl")))
				strlist__add(paths, *path);
		}
	}
}

/* Appends the paths in PLACE that could be meant by NAME, the best first. They need not exist. */
static void list_in_place(struct linker_search *linker, const char *place, const char *name,
			  bool is_short, struct strlist *paths)
{
	__autoclose int fd = -1;
	STRLIST(files);

	if (streq(place, CACHE_PATH)) {
		list_cached(linker, name, is_short, paths);
		return;
	}
	if (is_short)
		fd = foreign_file__find_at(linker->env->root_fd, place);
	else
		strlist__add(&files, name);
	if (fd >= 0)
		file__list_dir(fd, ".", &files);
	array__for_each(file, &files) {
		if (answers_to(name, is_short, *file))
			array__add(paths, xasprintf("%s/%s", place, *file));
	}
}

static bool is_musl_part(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(musl_parts); i++) {
		if (text__after(name, musl_parts[i]))
			return true;
	}
	return false;
}

static bool is_loaded(const struct linker_search *linker, const char *name)
{
	for (size_t i = 0; i < linker->objects.nr; i++) {
		if (streq(linker->objects.v[i].asked_as, name) ||
		    streq(tag_of(linker, i, DT_SONAME) ?: "", name))
			return true;
	}
	return false;
}

static bool load_first(struct linker_search *linker, size_t asker, const char *name,
		       const struct strlist *paths)
{
	array__for_each(path, paths) {
		struct elf_file *file = open_object(linker, *path);

		if (!file)
			continue;
		/* A large program would otherwise use up the descriptors. */
		closep(&file->fd);
		array__add(&linker->objects, { xstrdup(name), file, asker });
		return true;
	}
	return false;
}

static void load(struct linker_search *linker, size_t asker, const char *name)
{
	STRLIST(places);

	if (linker->objects.nr >= MAX_OBJECTS || is_loaded(linker, name))
		return;
	if (linker->is_musl && is_musl_part(name))
		strlist__add(&places, dynamic__interpreter(linker->objects.v->file));
	else if (strchr(name, '/'))
		add_expanded(linker, asker, name, &places);
	if (places.nr) {
		load_first(linker, asker, name, &places);
		return;
	}
	list_places(linker, asker, &places);
	array__for_each(place, &places) {
		STRLIST(paths);

		list_in_place(linker, *place, name, false, &paths);
		if (load_first(linker, asker, name, &paths))
			return;
	}
}

/* The program's $ORIGIN is where it really is. False if it is not linked dynamically. */
static bool load_program(struct linker_search *linker)
{
	const char *program = linker->env->program, *interpreter;
	__autoclose int fd = program ? foreign_file__find_at(linker->env->root_fd, program) : -1;
	__autofree char *real = fd < 0 ? NULL : foreign_file__path(NULL, fd);
	struct elf_file *file = NULL;

	if (real)
		error__delete(elf_file__open_found(fd, real, &file));
	if (!file)
		return false;
	array__add(&linker->objects, { xstrdup(""), file, 0 });
	interpreter = dynamic__interpreter(file);
	linker->is_musl = interpreter && strstr(interpreter, "ld-musl-");
	return interpreter;
}

static void load_all(struct linker_search *linker)
{
	STRLIST(preloaded);
	STRBUF(setting);

	if (!load_program(linker))
		return;
	strlist__add(&preloaded, dynamic__interpreter(linker->objects.v->file));
	if (!linker->is_musl)
		read_setting(linker, "/etc/ld.so.preload", &setting);
	strlist__split(&preloaded, linker->env->preload, ":" TEXT_BLANKS);
	strlist__split(&preloaded, strbuf__str(&setting), ":" TEXT_BLANKS);
	array__for_each(library, &preloaded)
		load(linker, 0, *library);
	for (size_t i = 0; i < linker->objects.nr; i++) {
		STRLIST(needed);

		dynamic__list_needed(linker->objects.v[i].file, &needed);
		array__for_each(library, &needed)
			load(linker, i, *library);
	}
}

void linker__find_needed(const struct linker_env *env, const char *name, struct strlist *paths)
{
	__cleanup(linker_search__release) struct linker_search linker = { .env = env };

	load_all(&linker);
	for (size_t i = 1; i < linker.objects.nr; i++) {
		const struct loaded *object = &linker.objects.v[i];

		if (library_name__matches(name, basename(object->asked_as)) ||
		    library_name__matches(name, tag_of(&linker, i, DT_SONAME) ?: ""))
			strlist__add(paths, object->file->path);
	}
}

size_t linker__list_loaded(const struct linker_env *env, struct strlist *paths)
{
	__cleanup(linker_search__release) struct linker_search linker = { .env = env };
	const char *own_path = NULL;
	size_t nr_direct = 0;

	load_all(&linker);
	for (size_t i = 1; i < linker.objects.nr; i++) {
		const struct loaded *object = &linker.objects.v[i];

		if (streq(object->asked_as, dynamic__interpreter(linker.objects.v->file))) {
			own_path = object->file->path;
			continue;
		}
		strlist__add(paths, object->file->path);
		nr_direct += !object->parent;
	}
	if (own_path)
		strlist__add(paths, own_path);
	return nr_direct;
}

/* The first file of each name hides the others. */
static void offer(const struct linker_search *linker, const char *path, struct strlist *paths)
{
	__cleanup(elf_file__deletep) struct elf_file *file = NULL;

	array__for_each(other, paths) {
		if (streq(basename(*other), basename(path)))
			return;
	}
	file = open_object(linker, path);
	if (file)
		strlist__add(paths, path);
}

void linker__find_available(const struct linker_env *env, const char *name, struct strlist *paths)
{
	__cleanup(linker_search__release) struct linker_search linker = { .env = env };
	size_t nr_before = paths->nr;
	STRLIST(places);

	load_program(&linker);
	list_places(&linker, 0, &places);
	/* A musl program may only start the one that is meant. */
	if (linker.is_musl)
		strlist__add(&places, CACHE_PATH);
	for (size_t i = 0; i < places.nr && paths->nr == nr_before; i++) {
		STRLIST(found);

		list_in_place(&linker, places.v[i], name, true, &found);
		array__for_each(path, &found)
			offer(&linker, *path, paths);
	}
}

bool linker__is_in_standard_dir(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(standard_dirs); i++) {
		const char *rest = text__after(path, standard_dirs[i]);

		if (rest && *rest == '/' && !strchr(rest + 1, '/'))
			return true;
	}
	return false;
}
