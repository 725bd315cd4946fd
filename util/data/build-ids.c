// SPDX-License-Identifier: GPL-2.0-only
/*
 * Following each process's address space would need the records in time order. Instead this keeps
 * the pages that samples fell on and the ranges that files were mapped at, both regardless of the
 * process. That never misses a file, and with randomized addresses seldom adds one.
 */
#include "data/build-ids.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/foreign-file.h"
#include "base/log.h"
#include "base/search.h"
#include "data/build-id-cache.h"
#include "data/format.h"
#include "data/synthesize.h"
#include "kernel/modules.h"
#include "symbol/vdso.h"

#define PAGE_BITS 12
#define FIRST_NR_SLOTS 1024
/* Past this many pages or ranges, every file counts as hit, so that memory stays bounded. */
#define MAX_TRACKED (1U << 18)
#define MAX_MISNAMED_SHOWN 5
#define MISC_BUILD_ID_SIZE (1U << 15)

struct sampled_file {
	char *path;
	u16 cpu_mode;
	u32 pid;
	u64 inode;
	u64 first_seen_ns; /* time of day */
	bool replaced;     /* the path has stood for more than one file */
	bool hit;
	UT_hash_handle hh;
};

struct mapped_range {
	u64 first_page, last_page;
	struct sampled_file *file;
};

struct build_ids {
	bool all;
	struct sampled_file *files;
	ARRAY(struct mapped_range) ranges;
	u64 *slots; /* a hash set of page numbers; 0 is a free slot */
	size_t nr_slots, nr_pages;
};

struct build_id_entry {
	struct perf_event_header header;
	s32 machine;
	u8 id[DATA_BUILD_ID_SIZE];
	u8 id_size, padding[3];
};

struct build_ids *build_ids__new(bool all)
{
	struct build_ids *ids = xzalloc(sizeof(*ids));

	ids->all = all;
	ids->nr_slots = FIRST_NR_SLOTS;
	ids->slots = xcalloc(ids->nr_slots, sizeof(*ids->slots));
	return ids;
}

void build_ids__delete(struct build_ids *ids)
{
	struct sampled_file *file, *next;

	if (!ids)
		return;
	file = ids->files;
	HASH_CLEAR(hh, ids->files);
	for (; file; file = next) {
		next = file->hh.next;
		free(file->path);
		free(file);
	}
	array__release(&ids->ranges);
	free(ids->slots);
	free(ids);
}

static void note_range(struct build_ids *ids, const struct mmap_record *map, const char *path,
		       u64 inode)
{
	struct sampled_file *file;

	HASH_FIND_STR(ids->files, path, file);
	if (!file) {
		file = xzalloc(sizeof(*file));
		file->path = xstrdup(path);
		file->cpu_mode = map->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
		file->inode = inode;
		file->first_seen_ns = clock__now_ns(CLOCK_REALTIME);
		HASH_ADD_KEYPTR(hh, ids->files, file->path, strlen(file->path), file);
	}
	file->pid = map->pid;
	file->replaced |= file->inode != inode;
	ids->all |= ids->ranges.nr >= MAX_TRACKED;
	if (!ids->all)
		array__add(&ids->ranges,
			   (struct mapped_range){ map->start >> PAGE_BITS,
						  (map->start + map->len - 1) >> PAGE_BITS, file });
}

void build_ids__note_mapping(struct build_ids *ids, const struct perf_event_header *record)
{
	const struct mmap2_record *map2 = (const void *)record;
	const struct mmap_record *map = (const void *)record;

	if (record->type == PERF_RECORD_MMAP)
		note_range(ids, map, text__after(map->path, KERNEL_NAME) ? KERNEL_NAME : map->path,
			   0);
	else if (record->type == PERF_RECORD_MMAP2 && (map2->prot & PROT_EXEC) &&
		 (map2->inode || (streq(map2->path, VDSO_NAME) && map2->start > UINT32_MAX)))
		note_range(ids, map, map2->path, map2->inode);
}

static u64 *find_slot(const struct build_ids *ids, u64 page)
{
	size_t at = page * 0x9e3779b97f4a7c15ULL >> 32;

	for (;; at++) {
		u64 *slot = &ids->slots[at & (ids->nr_slots - 1)];

		if (*slot == page || !*slot)
			return slot;
	}
}

static void grow(struct build_ids *ids)
{
	__autofree u64 *old = ids->slots;
	size_t nr_old = ids->nr_slots;

	ids->nr_slots *= 2;
	ids->slots = xcalloc(ids->nr_slots, sizeof(*ids->slots));
	for (size_t i = 0; i < nr_old; i++) {
		if (old[i])
			*find_slot(ids, old[i]) = old[i];
	}
}

static void note_address(struct build_ids *ids, u64 address)
{
	u64 page = address >> PAGE_BITS, *slot = find_slot(ids, page);

	if (*slot == page || address >= PERF_CONTEXT_MAX)
		return;
	*slot = page;
	if (++ids->nr_pages * 2 > ids->nr_slots)
		grow(ids);
}

void build_ids__note_sample(struct build_ids *ids, const struct sample *sample)
{
	/* Which files a copied stack leads through is known only once a reader unwinds it. */
	ids->all |= sample->stack_size || ids->nr_pages >= MAX_TRACKED;
	if (ids->all)
		return;
	note_address(ids, sample->ip);
	for (u64 i = 0; i < sample->nr_chain; i++)
		note_address(ids, sample->chain[i]);
	for (u64 i = 0; i < sample->nr_branches; i++) {
		note_address(ids, sample->branches[i].from);
		note_address(ids, sample->branches[i].to);
	}
}

static void mark_hits(struct build_ids *ids)
{
	__autoarray ARRAY(u64) pages = { 0 };

	for (size_t i = 0; i < ids->nr_slots; i++) {
		if (ids->slots[i])
			array__add(&pages, ids->slots[i]);
	}
	array__sort(&pages, compare_u64);
	array__for_each(range, &ids->ranges) {
		size_t low = array__partition(&pages, page, *page < range->first_page);

		range->file->hit |= low < pages.nr && pages.v[low] <= range->last_page;
	}
}

/* A module whose file is unknown goes by "[NAME]". */
static bool identify_kernel(const struct sampled_file *file, bool cache, struct build_id *id)
{
	const char *name = text__after(file->path, "[") ?: file->path;
	__autofree char *bare = xstrndup(name, strcspn(name, "]"));
	__autofree char *module = streq(file->path, KERNEL_NAME) ? NULL : modules__name(bare);
	__autoclose int fd = -1;
	STRBUF(notes);

	error__delete(modules__read_notes(module, &notes));
	if (!notes.len || !build_id__from_notes(notes.data, notes.len, id))
		return false;
	if (cache && (!module || file->path[0] == '/'))
		fd = open(module ? file->path : "/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		build_id_cache__add_file(id, file->path, module ? "elf" : "kallsyms", fd);
	return true;
}

static bool identify_vdso(bool cache, struct build_id *id)
{
	__cleanup(elf_file__deletep) struct elf_file *elf = NULL;

	error__delete(vdso__open(&elf));
	if (!elf || !elf->build_id.size)
		return false;
	*id = elf->build_id;
	if (cache)
		build_id_cache__add_image(id, VDSO_NAME, "vdso", elf->image, elf->size);
	return true;
}

static bool is_same_file(const struct sampled_file *file, int fd)
{
	struct stat st;
	u64 written_ns;

	/* An overlay file system may use the high bits to tell its layers apart. */
	if (fstat(fd, &st) < 0 || (u32)st.st_ino != (u32)file->inode)
		return false;
	/* A file that is rebuilt often gets the inode number of its predecessor. */
	written_ns = st.st_mtim.tv_sec * NSEC_PER_SEC + st.st_mtim.tv_nsec;
	return written_ns <= file->first_seen_ns || written_ns > clock__now_ns(CLOCK_REALTIME);
}

static bool identify_at(const struct sampled_file *file, const char *root, bool cache,
			struct build_id *id)
{
	__autoclose int path_fd = foreign_file__find(root, file->path);
	__cleanup(elf_file__deletep) struct elf_file *elf = NULL;

	if (path_fd >= 0 && is_same_file(file, path_fd))
		error__delete(elf_file__open_found(path_fd, file->path, &elf));
	if (!elf || !elf->build_id.size)
		return false;
	*id = elf->build_id;
	if (cache)
		build_id_cache__add_file(id, file->path, "elf", elf->fd);
	return true;
}

/* The path may since have been given to another file, or be one of another mount namespace. */
static bool identify(const struct sampled_file *file, bool cache, struct build_id *id)
{
	__autofree char *theirs = NULL;

	if (file->cpu_mode == PERF_RECORD_MISC_KERNEL)
		return identify_kernel(file, cache, id);
	if (streq(file->path, VDSO_NAME))
		return identify_vdso(cache, id);
	theirs = xasprintf("/proc/%u/root", file->pid);
	return !file->replaced &&
	       (identify_at(file, NULL, cache, id) || identify_at(file, theirs, cache, id));
}

/* Without a build ID, a reader takes names from whatever is at the path. */
static bool would_be_misnamed(const struct sampled_file *file)
{
	__autoclose int path_fd = file->inode ? foreign_file__find(NULL, file->path) : -1;

	return path_fd >= 0 && (file->replaced || !is_same_file(file, path_fd));
}

static void add_entry(struct strbuf *out, const struct sampled_file *file,
		      const struct build_id *id)
{
	size_t len = strlen(file->path), room = round_up(len + 1, DATA_STRING_ALIGN);
	struct build_id_entry entry = {
		.header = { 0, file->cpu_mode | MISC_BUILD_ID_SIZE, sizeof(entry) + room },
		.machine = -1,
		.id_size = min(id->size, sizeof(entry.id)),
	};

	memcpy(entry.id, id->bytes, entry.id_size);
	strbuf__add(out, &entry, sizeof(entry));
	memcpy(strbuf__extend(out, room), file->path, len);
}

void build_ids__encode(struct build_ids *ids, bool cache, struct strbuf *out)
{
	size_t nr_misnamed = 0;

	mark_hits(ids);
	for (const struct sampled_file *file = ids->files; file; file = file->hh.next) {
		struct build_id id;

		if (!file->hit && !ids->all)
			continue;
		if (identify(file, cache, &id))
			add_entry(out, file, &id);
		else if (would_be_misnamed(file) && ++nr_misnamed <= MAX_MISNAMED_SHOWN)
			pr_warning("perf may show wrong names for '%s': "
				   "another file ran under that path than is there now",
				   file->path);
		else
			pr_debug("no build ID for '%s'", file->path);
	}
	if (nr_misnamed > MAX_MISNAMED_SHOWN)
		pr_warning("and for %zu more files, which -v lists",
			   nr_misnamed - MAX_MISNAMED_SHOWN);
}
