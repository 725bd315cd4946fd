// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/table-maps.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/log.h"
#include "kernel/map-access.h"
#include "report/report.h"
#include "symbol/vdso.h"

/* A program that is run again and again keeps its table for this long between runs. */
#define KEEP_UNUSED_MS 30000
#define SWEEP_EVERY_MS 5000
/* Not a device number: it keeps the IDs of stand-ins apart from all others. */
#define STAND_IN_MAJOR UINT32_MAX

/* Copies of one build share it. */
struct shared_table {
	struct unwind_table table;
	u32 first_node; /* in the programs' map */
	unsigned int nr_users;
};

struct file_unwinding {
	struct shared_table *shared; /* or NULL */
	struct file_key key;
	bool has_key;
	u64 used_ms;
};

static bool identify(const struct table_maps *maps, const struct mapped_file *file,
		     struct file_key *key)
{
	bool found;
	void *page;

	if (file->fd < 0 || !maps->programs)
		return streq(file->path, VDSO_NAME);
	page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file->fd, 0);
	if (page == MAP_FAILED)
		return false;
	found = stack_programs__identify(maps->programs, page, key);
	munmap(page, 1);
	/* The key must be of the version that was read. */
	return found && !mapped_file__has_changed(file);
}

static void drop_table(const struct table_maps *maps, struct shared_table *shared)
{
	MAP_ACCESS(access);

	if (!shared || --shared->nr_users)
		return;
	for (size_t i = 0; maps->programs && i < shared->table.nodes.nr; i++) {
		u32 number = shared->first_node + i;

		map_access__prepare(&access);
		bpf_map_delete_elem(maps->programs->nodes_fd, &number);
	}
	unwind_table__release(&shared->table);
	free(shared);
}

static bool upload_table(struct table_maps *maps, struct shared_table *shared)
{
	MAP_ACCESS(access);

	shared->first_node = maps->next_node;
	maps->next_node += shared->table.nodes.nr;
	for (size_t i = 0; i < shared->table.nodes.nr; i++) {
		struct unwind_node node = shared->table.nodes.v[i];
		u32 number = shared->first_node + i;

		for (size_t row = 0; i >= shared->table.nr_leaves && row < UNWIND_NODE_ROWS; row++)
			node.rule[row].offset = (s32)(node.rule[row].offset + shared->first_node);
		map_access__prepare(&access);
		if (bpf_map_update_elem(maps->programs->nodes_fd, &number, &node, 0))
			return false;
	}
	return true;
}

static struct shared_table *find_same_build(const struct table_maps *maps,
					    const struct elf_file *elf)
{
	for (struct mapped_file *file = maps->files->by_number; file; file = file->by_number.next) {
		if (file->unwinding && file->unwinding->shared &&
		    build_id__equal(&file->dso->file->build_id, &elf->build_id) &&
		    file->dso->file->size == elf->size)
			return file->unwinding->shared;
	}
	return NULL;
}

static struct shared_table *get_table(struct table_maps *maps, const struct mapped_file *file)
{
	struct elf_file *elf = file->dso->file, *debug = NULL;
	struct shared_table *shared = find_same_build(maps, elf);
	size_t eh_frame_size = 0;
	GElf_Shdr text;

	if (shared) {
		shared->nr_users++;
		return shared;
	}
	/* An .eh_frame this small is the C runtime's alone, and a debug file may have the rest. */
	elf_file__section_data(elf, ".eh_frame", &eh_frame_size);
	if (elf_file__section(elf, ".text", &text) &&
	    eh_frame_size < max(text.sh_size / 256, (u64)1024))
		debug = dso__dwarf_file(file->dso);

	shared = xzalloc(sizeof(*shared));
	shared->nr_users = 1;
	unwind_table__build(&shared->table, elf->elf, debug ? debug->elf : NULL);
	/* The pages that were read need not stay in our memory. */
	if (elf->fd >= 0)
		madvise((void *)elf->image, elf->size, MADV_DONTNEED);
	pr_debug("the unwind table of '%s' takes %zu kB", file->path,
		 shared->table.nodes.nr * sizeof(struct unwind_node) / 1000);
	if (maps->programs && !upload_table(maps, shared))
		pr_warning("stacks through '%s' will be cut: its unwind table cannot be loaded: %s",
			   file->path, strerror(errno));
	return shared;
}

static void publish(const struct table_maps *maps, const struct mapped_file *file)
{
	struct file_value value = { .number = file->number, .runtime = file->runtime };
	const struct file_unwinding *unwinding = file->unwinding;
	const struct shared_table *shared = unwinding->shared;
	MAP_ACCESS(access);

	if (!unwinding->has_key || !maps->programs)
		return;
	if (shared) {
		value.root = shared->first_node + shared->table.nodes.nr - 1;
		value.depth = shared->table.depth;
	}
	map_access__prepare(&access);
	/* If this fails, stacks through the file go on being finished in user space. */
	bpf_map_update_elem(maps->programs->files_fd, &unwinding->key, &value, 0);
}

static void unload(struct mapped_file *file, void *arg)
{
	__autofree struct file_unwinding *unwinding = take_ptr(file->unwinding);
	const struct table_maps *maps = arg;

	if (!unwinding)
		return;
	if (unwinding->has_key && maps->programs) {
		MAP_ACCESS(access);

		map_access__prepare(&access);
		bpf_map_delete_elem(maps->programs->files_fd, &unwinding->key);
	}
	file->bounds = NULL;
	drop_table(maps, unwinding->shared);
}

void table_maps__init(struct table_maps *maps, struct mapped_files *files,
		      const struct stack_programs *programs)
{
	*maps = (struct table_maps){ .files = files, .programs = programs };
	files->on_unload = unload;
	files->arg = maps;
	files->keep_unused_ms = KEEP_UNUSED_MS;
}

void table_maps__release(struct table_maps *maps)
{
	if (!maps->files)
		return;
	maps->programs = NULL;
	for (struct mapped_file *file = maps->files->by_id; file; file = file->by_id.next)
		unload(file, maps);
	take_ptr(maps->files)->on_unload = NULL;
}

void table_maps__load(struct table_maps *maps, struct mapped_file *file)
{
	struct file_unwinding *unwinding;

	mapped_files__load(maps->files, file);
	if (file->unwinding)
		return;
	unwinding = xzalloc(sizeof(*unwinding));
	unwinding->used_ms = clock__now_ms();
	unwinding->has_key = identify(maps, file, &unwinding->key);
	if (file->number && file->dso) {
		unwinding->shared = get_table(maps, file);
		file->bounds = &unwinding->shared->table.bounds;
	}
	file->unwinding = unwinding;
	publish(maps, file);
}

struct mapped_file *table_maps__supply(struct table_maps *maps, struct mapped_file *file,
				       const struct file_key *key)
{
	const struct file_id stand_in = { key->inode ^ key->mtime_ns, STAND_IN_MAJOR, key->device };

	if (file)
		table_maps__load(maps, file);
	if (!file ||
	    (file->unwinding->has_key && memcmp(&file->unwinding->key, key, sizeof(*key)) != 0)) {
		file = mapped_files__get_by_id(maps->files, &stand_in,
					       file ? file->path : UNKNOWN_NAME);
		table_maps__load(maps, file);
	}
	file->unwinding->key = *key;
	file->unwinding->has_key = true;
	publish(maps, file);
	return file;
}

static void mark_used(struct mapped_file *file, void *now_ms)
{
	if (file->unwinding)
		file->unwinding->used_ms = *(u64 *)now_ms;
}

void table_maps__sweep(struct table_maps *maps, struct spaces *spaces)
{
	u64 now_ms = clock__now_ms();

	if (now_ms - maps->swept_ms < SWEEP_EVERY_MS)
		return;
	maps->swept_ms = now_ms;
	spaces__for_each_live_file(spaces, mark_used, &now_ms);
	for (struct mapped_file *file = maps->files->by_id; file; file = file->by_id.next) {
		if (file->unwinding && now_ms - max(file->unwinding->used_ms, file->used_ms) >=
					       maps->files->keep_unused_ms)
			unload(file, maps);
	}
}

struct unwind_rule file_unwinding__rule(const struct file_unwinding *unwinding, u32 file_off)
{
	if (!unwinding->shared)
		return (struct unwind_rule){ .kind = UNWIND_NO_RULE };
	return unwind_table__find(&unwinding->shared->table, file_off);
}
