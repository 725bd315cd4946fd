// SPDX-License-Identifier: GPL-2.0-only
#include "profile/jit-map.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "profile/binary.h"

#define MAX_MAP_SIZE (1U << 30)

struct jit_symbol {
	u64 start, end;
	u64 reach;        /* the highest end of this and all earlier ones */
	const char *name; /* in the map's text, so later lines have higher addresses */
};

void jit_map__init(struct jit_map *map, pid_t pid, pid_t inner_pid)
{
	const struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				      .resolve = RESOLVE_IN_ROOT };
	__autofree char *root = xasprintf("/proc/%d/root", pid);
	__autoclose int root_fd = open(root, O_PATH | O_CLOEXEC);

	*map = (struct jit_map){ .pid = pid, .inner_pid = inner_pid, .tmp_fd = -1 };
	if (root_fd >= 0)
		map->tmp_fd = (int)syscall(SYS_openat2, root_fd, "tmp", &how, sizeof(how));
	else if (pid == inner_pid)
		map->tmp_fd = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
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
}

static int compare_symbols(const void *a, const void *b)
{
	return compare(((const struct jit_symbol *)a)->start,
		       ((const struct jit_symbol *)b)->start);
}

void jit_map__parse(struct jit_map *map, char *text)
{
	u64 reach = 0;

	map->text = text;
	for (char *rest = map->text; rest;) {
		char *line = strsep(&rest, "\n");
		u64 start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);

		if (start + size > start && (*line == ' ' || *line == '\t'))
			array__add(&map->symbols,
				   (struct jit_symbol){ start, start + size, 0, text__trim(line) });
	}
	array__sort(&map->symbols, compare_symbols);
	array__for_each(symbol, &map->symbols)
		symbol->reach = reach = max(reach, symbol->end);
}

static void read_symbols(struct jit_map *map)
{
	__autofree char *name = xasprintf("perf-%d.map", map->inner_pid);
	__autoclose int path_fd = openat(map->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	__autoclose int fd = path_fd < 0 ? -1 : open_regular_file(path_fd);
	STRBUF(text);

	if (fd >= 0)
		error__warn(file__read_fd(fd, name, MAX_MAP_SIZE, &text));
	jit_map__parse(map, strbuf__detach(&text));
}

const char *jit_map__find(struct jit_map *map, u64 addr)
{
	const char *name = NULL;
	size_t low = 0, high;

	if (!map->text)
		read_symbols(map);
	for (high = map->symbols.nr; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (map->symbols.v[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && map->symbols.v[low].reach > addr) {
		const struct jit_symbol *symbol = &map->symbols.v[low];

		if (symbol->end > addr && (!name || symbol->name > name))
			name = symbol->name;
	}
	return name;
}
