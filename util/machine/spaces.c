// SPDX-License-Identifier: GPL-2.0-only
#include "machine/spaces.h"

/* Lost records could make PIDs that were used again look like a circle of forks. */
#define MAX_GENERATIONS 1024

enum change_kind {
	CHANGE_MAP,
	CHANGE_FORK,
	CHANGE_EXEC
};

struct change {
	enum change_kind kind;
	pid_t parent;
	u64 time_ns;
	struct space_mapping map;
};

DEFINE_ARRAY(change_list, struct change);

struct space {
	pid_t pid;
	struct change_list changes; /* oldest first */
	bool is_gone, is_compact;
	bool has_ended; /* as spaces__for_each_live_file() has found */
	UT_hash_handle hh;
};

/* Goes back through the mappings that a process had at one time, and into its parent's. */
struct history {
	const struct spaces *spaces;
	const struct space *space;
	size_t next;
	u64 time_ns;
	unsigned int generation;
};

static struct space *find_space(const struct spaces *spaces, pid_t pid)
{
	struct space *space;

	HASH_FIND_INT(spaces->by_pid, &pid, space);
	return space;
}

static void add_change(struct spaces *spaces, pid_t pid, struct change change)
{
	struct space *space = find_space(spaces, pid);
	struct change *at;

	if (!space) {
		space = xzalloc(sizeof(*space));
		space->pid = pid;
		HASH_ADD_INT(spaces->by_pid, pid, space);
	}
	space->is_gone = space->is_compact = space->has_ended = false;
	at = array__push(&space->changes);
	for (; at > space->changes.v && at[-1].time_ns > change.time_ns; at--)
		at[0] = at[-1];
	*at = change;
}

void spaces__map(struct spaces *spaces, pid_t pid, u64 time_ns, const struct space_mapping *map)
{
	add_change(spaces, pid, (struct change){ CHANGE_MAP, 0, time_ns, *map });
}

void spaces__fork(struct spaces *spaces, pid_t pid, u64 time_ns, pid_t parent)
{
	add_change(spaces, pid, (struct change){ CHANGE_FORK, parent, time_ns, { 0 } });
}

void spaces__exec(struct spaces *spaces, pid_t pid, u64 time_ns)
{
	add_change(spaces, pid, (struct change){ CHANGE_EXEC, 0, time_ns, { 0 } });
}

static void history__enter(struct history *history, pid_t pid, u64 time_ns)
{
	history->space = find_space(history->spaces, pid);
	history->next = history->space ? history->space->changes.nr : 0;
	history->time_ns = time_ns;
}

static const struct change *history__next(struct history *history)
{
	while (history->next) {
		const struct change *change = &history->space->changes.v[--history->next];

		if (change->time_ns > history->time_ns)
			continue;
		if (change->kind == CHANGE_MAP)
			return change;
		if (change->kind == CHANGE_EXEC || ++history->generation > MAX_GENERATIONS)
			break;
		history__enter(history, change->parent, change->time_ns);
	}
	return NULL;
}

const struct space_mapping *spaces__find(const struct spaces *spaces, pid_t pid, u64 time_ns,
					 u64 addr)
{
	struct history history = { .spaces = spaces };
	const struct change *change;

	history__enter(&history, pid, time_ns);
	while ((change = history__next(&history))) {
		if (addr >= change->map.start && addr < change->map.end)
			return &change->map;
	}
	return NULL;
}

static bool is_covered(const struct change_list *newer, const struct space_mapping *map)
{
	array__for_each(change, newer) {
		if (change->map.start <= map->start && change->map.end >= map->end)
			return true;
	}
	return false;
}

/* A log that starts with the mappings in force at HORIZON_NS, inherited ones included. */
static struct change_list flatten(const struct spaces *spaces, const struct space *space,
				  u64 horizon_ns)
{
	__autoarray struct change_list newest_first = { 0 };
	struct history history = { .spaces = spaces };
	struct change_list flat = { 0 };
	const struct change *change;

	history__enter(&history, space->pid, horizon_ns);
	while ((change = history__next(&history))) {
		if (!is_covered(&newest_first, &change->map))
			array__add(&newest_first, *change);
	}
	while (newest_first.nr)
		array__add(&flat, newest_first.v[--newest_first.nr]);
	array__for_each(later, &space->changes) {
		if (later->time_ns > horizon_ns)
			array__add(&flat, *later);
	}
	return flat;
}

static void drop_space(struct spaces *spaces, struct space *space)
{
	HASH_DEL(spaces->by_pid, space);
	array__release(&space->changes);
	free(space);
}

void spaces__for_each_live_file(struct spaces *spaces, mapped_file_fn *fn, void *arg)
{
	for (struct space *space = spaces->by_pid; space; space = space->hh.next) {
		struct history history = { .spaces = spaces };
		const struct change *change;

		space->has_ended = space->has_ended || procfs__is_gone(space->pid);
		if (space->has_ended)
			continue;
		history__enter(&history, space->pid, UINT64_MAX);
		while ((change = history__next(&history))) {
			if (change->map.file)
				fn(change->map.file, arg);
		}
	}
}

void spaces__compact(struct spaces *spaces, u64 horizon_ns)
{
	__autoarray ARRAY(struct change_list) logs = { 0 };
	struct space *space, *next;
	size_t index = 0;

	/* Children read their parents' logs, so none is replaced until all are made. */
	HASH_ITER(hh, spaces->by_pid, space, next) {
		if (!space->is_gone && !space->is_compact)
			array__add(&logs, flatten(spaces, space, horizon_ns));
	}
	HASH_ITER(hh, spaces->by_pid, space, next) {
		if (space->is_gone) {
			drop_space(spaces, space);
			continue;
		}
		if (!space->is_compact && index < logs.nr) {
			array__release(&space->changes);
			space->changes = logs.v[index++];
		}
		space->is_gone = procfs__is_gone(space->pid);
		space->is_compact = true;
		array__for_each(change, &space->changes) {
			space->is_compact &= change->time_ns <= horizon_ns;
			if (change->map.file)
				change->map.file->is_mapped = true;
		}
	}
}

void spaces__release(struct spaces *spaces)
{
	while (spaces->by_pid)
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): HASH_DEL moves the head on */
		drop_space(spaces, spaces->by_pid);
}
