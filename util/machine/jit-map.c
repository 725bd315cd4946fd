// SPDX-License-Identifier: GPL-2.0-only
#include "machine/jit-map.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/foreign-file.h"
#include "base/search.h"

#define MAX_MAP_SIZE (1U << 30)
#define MAX_LINES (1U << 23)
#define MAX_NAME 65536
#define CHUNK_SIZE (1U << 20)

struct jit_symbol {
	u64 start, end;
	u64 reach;        /* the highest end of this and all earlier ones */
	const char *name; /* in the map's text, so later lines have higher addresses */
};

/* A process may write its map before it changes its user, or after. */
static void read_status(struct jit_map *map)
{
	__autofree char *path = xasprintf("/proc/%d/status", map->pid);
	__autofree char *status = file__read_setting(AT_FDCWD, path);
	char *uids = status ? strstr(status, "\nUid:") : NULL;
	char *pids = status ? strstr(status, "\nNStgid:") : NULL;

	map->has_uids = uids;
	if (uids)
		uids += strlen("\nUid:");
	for (size_t i = 0; uids && i < ARRAY_SIZE(map->uids); i++)
		map->uids[i] = strtoul(uids, &uids, 10);
	if (pids && !map->inner_pid) {
		*strchrnul(pids + 1, '\n') = '\0';
		map->inner_pid = (pid_t)strtol(strrchr(pids, '\t') ?: "", NULL, 10);
	}
	map->inner_pid = map->inner_pid ?: map->pid;
}

void jit_map__init(struct jit_map *map, pid_t pid, pid_t inner_pid)
{
	__autofree char *root = xasprintf("/proc/%d/root", pid);
	__autoclose int root_fd = open(root, O_PATH | O_CLOEXEC);

	*map = (struct jit_map){ .pid = pid, .inner_pid = inner_pid, .tmp_fd = -1 };
	read_status(map);
	map->path = xasprintf(JIT_MAP_PATH, map->inner_pid);
	if (root_fd >= 0 || pid == map->inner_pid)
		map->tmp_fd = foreign_file__find_at(root_fd, "/tmp/");
}

void jit_map__forget_symbols(struct jit_map *map)
{
	free(take_ptr(map->text));
	array__release(&map->symbols);
}

void jit_map__release(struct jit_map *map)
{
	jit_map__forget_symbols(map);
	closep(&map->tmp_fd);
	free(take_ptr(map->path));
}

static int compare_symbols(const void *a, const void *b)
{
	return compare(((const struct jit_symbol *)a)->start,
		       ((const struct jit_symbol *)b)->start);
}

static struct error *too_large(const struct jit_map *map, const char *limit)
{
	return error__new(EFBIG, "'/tmp/perf-%d.map' is ignored: it is larger than %s",
			  map->inner_pid, limit);
}

struct error *jit_map__parse(struct jit_map *map, char *text)
{
	size_t nr_lines = 1;
	u64 reach = 0;

	map->text = text;
	for (const char *at = text; (at = strchr(at, '\n')) && *++at;) {
		if (++nr_lines > MAX_LINES)
			return too_large(map, "the limit of 8388608 lines");
	}
	map->symbols.v = calloc(nr_lines, sizeof(*map->symbols.v));
	if (!map->symbols.v)
		return too_large(map, "the memory that is left");
	map->symbols.cap = nr_lines;
	for (char *rest = map->text; rest;) {
		char *line = strsep(&rest, "\n");
		u64 start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

		if (start + size <= start || (*line != ' ' && *line != '\t'))
			continue;
		line = text__trim(line);
		line[strnlen(line, MAX_NAME)] = '\0';
		array__add(&map->symbols, (struct jit_symbol){ start, start + size, 0, line });
	}
	array__sort(&map->symbols, compare_symbols);
	array__for_each(symbol, &map->symbols)
		symbol->reach = reach = max(reach, symbol->end);
	return NULL;
}

/* Anyone can write in /tmp. In a container, its owner is the container's root. */
static bool may_own_map(const struct jit_map *map, uid_t uid)
{
	bool found = !map->has_uids || !uid || uid == geteuid();
	struct stat tmp;

	for (size_t i = 0; i < ARRAY_SIZE(map->uids); i++)
		found |= uid == map->uids[i];
	return found || (fstat(map->tmp_fd, &tmp) == 0 && uid == tmp.st_uid);
}

/* The text ends at a NUL, so a hole is not read to its end. */
static void read_text(int fd, char *text, size_t size)
{
	ssize_t got;

	for (; size && (got = read(fd, text, min(size, (size_t)CHUNK_SIZE))) > 0; size -= got) {
		if (memchr(text, 0, got))
			return;
		text += got;
	}
	*text = '\0';
}

static struct error *read_symbols(struct jit_map *map)
{
	__autofree char *name = xasprintf("perf-%d.map", map->inner_pid);
	__autoclose int path_fd = openat(map->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	__autoclose int fd = foreign_file__open(path_fd);
	struct stat st;
	char *text;

	if (path_fd < 0)
		return NULL;
	if (fd < 0 || fstat(fd, &st) < 0)
		return error__wrap(foreign_file__error(name), "ignoring a map in /tmp");
	if (!may_own_map(map, st.st_uid))
		return error__new(
			EPERM,
			"'/tmp/%s' is ignored: its owner, uid %u, is not that of the process", name,
			st.st_uid);
	if (st.st_size > MAX_MAP_SIZE)
		return too_large(map, "the limit of 1 GB");
	text = malloc(st.st_size + 1);
	if (!text)
		return too_large(map, "the memory that is left");
	read_text(fd, text, st.st_size);
	return jit_map__parse(map, text);
}

static void load(struct jit_map *map)
{
	struct error *err = read_symbols(map);

	if (!map->text)
		map->text = xstrdup("");
	if (map->has_warned) {
		error__delete(err);
	} else {
		map->has_warned = err;
		error__warn(err);
	}
}

const char *jit_map__find(struct jit_map *map, u64 addr)
{
	const char *name = NULL;
	size_t low;

	if (!map->text)
		load(map);
	low = array__partition(&map->symbols, symbol, symbol->start <= addr);
	while (low-- && map->symbols.v[low].reach > addr) {
		const struct jit_symbol *symbol = &map->symbols.v[low];

		if (symbol->end > addr && (!name || symbol->name > name))
			name = symbol->name;
	}
	return name;
}

static void *attach(pid_t pid, pid_t inner_pid)
{
	struct jit_map *map = xzalloc(sizeof(*map));

	jit_map__init(map, pid, inner_pid);
	return map;
}

static void name_frame(void *process, struct frame frame, struct resolved_frame *resolved)
{
	struct jit_map *map = process;

	resolved->function = jit_map__find(map, frame__value(frame));
	resolved->runtime_module = map->path;
}

static void refresh(void *map)
{
	jit_map__forget_symbols(map);
}

static void detach(void *map)
{
	jit_map__release(map);
	free(map);
}

const struct runtime_ops jit_map_runtime = {
	.attach = attach,
	.name = name_frame,
	.refresh = refresh,
	.detach = detach,
};
