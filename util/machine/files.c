// SPDX-License-Identifier: GPL-2.0-only
#include "machine/files.h"

#include "base/clock.h"
#include "machine/runtimes.h"
#include "symbol/vdso.h"

static void unload(struct mapped_files *files, struct mapped_file *file)
{
	if (!file->is_loaded)
		return;
	if (files->on_unload)
		files->on_unload(file, files->arg);
	if (file->number)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the table */
		HASH_DELETE(by_number, files->by_number, file);
	inlines__delete(take_ptr(file->inlines));
	dso__delete(take_ptr(file->dso));
	file->number = file->runtime = 0;
	file->is_loaded = file->has_sought_inlines = false;
}

void mapped_files__load(struct mapped_files *files, struct mapped_file *file)
{
	if (file->is_loaded && !mapped_file__has_changed(file))
		return;
	unload(files, file);
	file->is_loaded = true;
	if (!mapped_file__read(file) || files->last_number + 1 >= FRAME_MAX_FILES)
		return;
	file->number = ++files->last_number;
	file->runtime = file->dso ? runtime__detect(file->dso) : 0;
	HASH_ADD(by_number, files->by_number, number, sizeof(file->number), file);
}

struct mapped_file *mapped_files__get_by_id(struct mapped_files *files, const struct file_id *id,
					    const char *path)
{
	struct mapped_file *file;

	HASH_FIND(by_id, files->by_id, id, sizeof(*id), file);
	if (!file) {
		file = mapped_file__new(id, path);
		HASH_ADD(by_id, files->by_id, id, sizeof(*id), file);
	}
	file->used_ms = clock__now_ms();
	return file;
}

struct mapped_file *mapped_files__get(struct mapped_files *files, pid_t pid,
				      const struct task_mapping *map)
{
	const struct file_id id = { map->inode, map->major, map->minor };
	struct mapped_file *file;

	if (!id.inode && !streq(map->path, VDSO_NAME))
		return NULL;
	file = mapped_files__get_by_id(files, &id, map->path);
	if (id.inode && file->fd < 0) {
		mapped_file__open(file, pid, map);
		/* An earlier process may have gone before its file could be opened. */
		if (file->fd >= 0)
			unload(files, file);
	}
	return file;
}

static struct mapped_file *by_number(const struct mapped_files *files, u32 number)
{
	struct mapped_file *file;

	HASH_FIND(by_number, files->by_number, &number, sizeof(number), file);
	return file;
}

struct mapped_file *mapped_files__find(const struct mapped_files *files, u32 number)
{
	struct mapped_file *file = by_number(files, number);

	return file && !mapped_file__has_changed(file) ? file : NULL;
}

void mapped_files__mark(const struct mapped_files *files, u32 number)
{
	struct mapped_file *file = by_number(files, number);

	if (file)
		file->is_mapped = true;
}

/* Drops those that are neither marked nor used lately, or ALL. */
static void sweep(struct mapped_files *files, bool all)
{
	struct mapped_file *file = files->by_id, *next;
	u64 now_ms = clock__now_ms();

	HASH_CLEAR(by_id, files->by_id);
	for (; file; file = next) {
		next = file->by_id.next;
		if (all || (!file->is_mapped && now_ms - file->used_ms >= files->keep_unused_ms)) {
			unload(files, file);
			mapped_file__delete(file);
			continue;
		}
		if (file->is_mapped)
			file->used_ms = now_ms;
		file->is_mapped = false;
		HASH_ADD(by_id, files->by_id, id, sizeof(file->id), file);
	}
}

void mapped_files__sweep(struct mapped_files *files)
{
	sweep(files, false);
}

void mapped_files__release(struct mapped_files *files)
{
	sweep(files, true);
}
