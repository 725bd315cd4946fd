// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/table-maps.h"

#include <bpf/bpf.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/log.h"
#include "data/build-id-cache.h"
#include "data/synthesize.h"
#include "kernel/map-access.h"
#include "report/report.h"

#include "stacks.skel.h"

/* A program that is run again and again keeps its table for this long between runs. */
#define KEEP_UNUSED_MS 30000
/* Not a device number: it keeps the IDs of stand-ins apart from all others. */
#define STAND_IN_MAJOR UINT32_MAX

static bool identify_address(struct binaries *binaries, const void *addr, struct file_key *key)
{
	u64 args[] = { (uintptr_t)addr };
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));

	/* Another thread of ours may be changing the mappings. */
	for (int attempt = 0; attempt < 3; attempt++) {
		if (!bpf_prog_test_run_opts(bpf_program__fd(binaries->skel->progs.identify),
					    &run) &&
		    run.retval != STACK_IDENTIFY_FAILED) {
			*key = binaries->skel->bss->identified;
			return true;
		}
	}
	return false;
}

static bool identify(struct binaries *binaries, struct mapped_file *binary)
{
	bool found;
	void *page;

	if (binary->fd < 0)
		return binary->has_key || streq(binary->path, VDSO_NAME);
	page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, binary->fd, 0);
	if (page == MAP_FAILED)
		return false;
	found = identify_address(binaries, page, &binary->key);
	munmap(page, 1);
	return found;
}

struct error *binaries__init(struct binaries *binaries, struct stacks_bpf *skel)
{
	struct file_key key;

	*binaries = (struct binaries){ .skel = skel };
	if (!identify_address(binaries, "a constant in our own file", &key) || !key.inode)
		return error__new(
			EOPNOTSUPP,
			"this kernel keeps its mappings in a form that perf-bpf cannot read");
	return NULL;
}

static void drop_table(struct binaries *binaries, struct shared_table *shared)
{
	MAP_ACCESS(access);

	if (!shared || --shared->nr_users)
		return;
	for (size_t i = 0; binaries->skel && i < shared->table.nodes.nr; i++) {
		u32 number = shared->first_node + i;

		map_access__prepare(&access);
		bpf_map_delete_elem(bpf_map__fd(binaries->skel->maps.nodes), &number);
	}
	unwind_table__release(&shared->table);
	free(shared);
}

static bool upload_table(struct binaries *binaries, struct shared_table *shared)
{
	MAP_ACCESS(access);

	shared->first_node = binaries->next_node;
	binaries->next_node += shared->table.nodes.nr;
	for (size_t i = 0; i < shared->table.nodes.nr; i++) {
		struct unwind_node node = shared->table.nodes.v[i];
		u32 number = shared->first_node + i;

		for (size_t row = 0; i >= shared->table.nr_leaves && row < UNWIND_NODE_ROWS; row++)
			node.rule[row].offset = (s32)(node.rule[row].offset + shared->first_node);
		map_access__prepare(&access);
		if (bpf_map_update_elem(bpf_map__fd(binaries->skel->maps.nodes), &number, &node, 0))
			return false;
	}
	return true;
}

static bool is_same_build(const struct elf_file *a, const struct elf_file *b)
{
	return build_id__equal(&a->build_id, &b->build_id) && a->size == b->size;
}

static struct shared_table *get_table(struct binaries *binaries, struct mapped_file *binary)
{
	struct elf_file *file = binary->dso->file, *debug = NULL;
	struct shared_table *shared;
	size_t eh_frame_size = 0;
	GElf_Shdr text;

	for (struct mapped_file *other = binaries->by_number; other;
	     other = other->by_number.next) {
		if (other->shared && is_same_build(other->dso->file, file)) {
			other->shared->nr_users++;
			return other->shared;
		}
	}
	/* An .eh_frame this small is the C runtime's alone, and a debug file may have the rest. */
	elf_file__section_data(file, ".eh_frame", &eh_frame_size);
	if (elf_file__section(file, ".text", &text) &&
	    eh_frame_size < max(text.sh_size / 256, (u64)1024))
		debug = dso__dwarf_file(binary->dso);

	shared = xzalloc(sizeof(*shared));
	shared->nr_users = 1;
	unwind_table__build(&shared->table, file->elf, debug ? debug->elf : NULL);
	/* The pages that were read need not stay in our memory. */
	if (file->fd >= 0)
		madvise((void *)file->image, file->size, MADV_DONTNEED);
	pr_debug("the unwind table of '%s' takes %zu kB", binary->path,
		 shared->table.nodes.nr * sizeof(struct unwind_node) / 1000);
	if (!upload_table(binaries, shared))
		pr_warning("stacks through '%s' will be cut: its unwind table cannot be loaded: %s",
			   binary->path, strerror(errno));
	return shared;
}

static void publish(struct binaries *binaries, const struct mapped_file *binary)
{
	const struct shared_table *shared = binary->shared;
	struct file_value value = { .number = binary->number };
	MAP_ACCESS(access);

	if (shared) {
		value.root = shared->first_node + shared->table.nodes.nr - 1;
		value.depth = shared->table.depth;
	}
	map_access__prepare(&access);
	/* If this fails, stacks through the file go on being finished in user space. */
	if (binary->has_key)
		bpf_map_update_elem(bpf_map__fd(binaries->skel->maps.files), &binary->key, &value,
				    0);
}

static void unload(struct binaries *binaries, struct mapped_file *binary)
{
	if (binary->has_key && binaries->skel) {
		MAP_ACCESS(access);

		map_access__prepare(&access);
		bpf_map_delete_elem(bpf_map__fd(binaries->skel->maps.files), &binary->key);
	}
	if (binary->number)
		HASH_DELETE(by_number, binaries->by_number, binary);
	drop_table(binaries, take_ptr(binary->shared));
	dso__delete(take_ptr(binary->dso));
	binary->number = 0;
	binary->is_loaded = binary->has_key = false;
}

void binaries__load(struct binaries *binaries, struct mapped_file *binary)
{
	if (binary->is_loaded && !mapped_file__has_changed(binary))
		return;
	if (binary->is_loaded)
		unload(binaries, binary);
	binary->is_loaded = true;
	binary->has_key = identify(binaries, binary);
	if (mapped_file__read(binary) && binaries->last_number + 1 < FRAME_MAX_FILES) {
		if (binary->dso)
			binary->shared = get_table(binaries, binary);
		binary->number = ++binaries->last_number;
		HASH_ADD(by_number, binaries->by_number, number, sizeof(binary->number), binary);
	}
	publish(binaries, binary);
}

static struct mapped_file *get_by_id(struct binaries *binaries, const struct file_id *id,
				     const char *path)
{
	struct mapped_file *binary;

	HASH_FIND(by_id, binaries->by_id, id, sizeof(*id), binary);
	if (!binary) {
		binary = mapped_file__new(id, path);
		HASH_ADD(by_id, binaries->by_id, id, sizeof(*id), binary);
	}
	binary->used_ms = clock__now_ms();
	return binary;
}

struct mapped_file *binaries__get(struct binaries *binaries, pid_t pid,
				  const struct task_mapping *map)
{
	const struct file_id id = { map->inode, map->major, map->minor };
	struct mapped_file *binary;

	if (!id.inode)
		return streq(map->path, VDSO_NAME) ? get_by_id(binaries, &id, VDSO_NAME) : NULL;
	binary = get_by_id(binaries, &id, map->path);
	if (binary->fd < 0) {
		mapped_file__open(binary, pid, map);
		if (binary->fd >= 0 && binary->is_loaded) {
			unload(binaries, binary);
			binaries__load(binaries, binary);
		}
	}
	return binary;
}

struct mapped_file *binaries__supply(struct binaries *binaries, struct mapped_file *binary,
				     const struct file_key *key)
{
	const struct file_id stand_in = { key->inode ^ key->mtime_ns, STAND_IN_MAJOR, key->device };

	if (binary)
		binaries__load(binaries, binary);
	if (!binary || (binary->has_key && memcmp(&binary->key, key, sizeof(*key)) != 0)) {
		binary = get_by_id(binaries, &stand_in, binary ? binary->path : UNKNOWN_NAME);
		binaries__load(binaries, binary);
	}
	binary->key = *key;
	binary->has_key = true;
	publish(binaries, binary);
	return binary;
}

struct mapped_file *binaries__find(struct binaries *binaries, u32 number)
{
	struct mapped_file *binary;

	HASH_FIND(by_number, binaries->by_number, &number, sizeof(number), binary);
	return binary && !mapped_file__has_changed(binary) ? binary : NULL;
}

void binaries__keep_for_perf(const struct binaries *binaries, const struct report *report)
{
	for (struct mapped_file *binary = binaries->by_number; binary;
	     binary = binary->by_number.next) {
		struct stat st;

		/* perf can read a file that is still in its place. */
		if (binary->fd < 0 || !binary->dso || mapped_file__has_changed(binary) ||
		    (stat(binary->path, &st) == 0 && st.st_ino == binary->stat.st_ino &&
		     st.st_dev == binary->stat.st_dev))
			continue;
		array__for_each(module, &report->modules) {
			if (build_id__equal(&module->build_id, &binary->dso->file->build_id))
				build_id_cache__add_file(&module->build_id, module->path, "elf",
							 binary->fd);
		}
	}
}

static void drop(struct binaries *binaries, struct mapped_file *binary)
{
	unload(binaries, binary);
	HASH_DELETE(by_id, binaries->by_id, binary);
	mapped_file__delete(binary);
}

void binaries__sweep(struct binaries *binaries)
{
	u64 now_ms = clock__now_ms();
	struct mapped_file *binary, *next;

	HASH_ITER(by_id, binaries->by_id, binary, next) {
		if (binary->is_mapped)
			binary->used_ms = now_ms;
		binary->is_mapped = false;
		if (now_ms - binary->used_ms > KEEP_UNUSED_MS)
			drop(binaries, binary);
	}
}

void binaries__release(struct binaries *binaries)
{
	/* The maps are about to go as a whole. */
	binaries->skel = NULL;
	while (binaries->by_id)
		drop(binaries, binaries->by_id);
}
