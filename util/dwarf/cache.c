// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/cache.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "base/cache.h"
#include "base/file.h"
#include "base/log.h"
#include "base/new-file.h"
#include "symbol/sigbus.h"

#define MAX_CACHE_BYTES (512ULL << 20)
#define MAX_ENTRY_BYTES (MAX_CACHE_BYTES / 2)

/* This comes after the data, so that the data is page-aligned when it is mapped. */
struct trailer {
	u64 stamp, checksum;
};

void blob__release(struct blob *blob)
{
	sigbus_guard__delete(blob->guard);
	if (blob->guard)
		munmap(blob->data, blob->size + sizeof(struct trailer));
	else
		free(blob->data);
	*blob = (struct blob){ 0 };
}

static inline u64 mix(u64 state, u64 word)
{
	state = (state ^ word) * 0x9e3779b97f4a7c15ULL;
	return state << 31 | state >> 33;
}

/* Four independent lanes keep up with memory, which a CRC from zlib does not. */
u64 dwarf_cache__hash(const void *data, size_t size)
{
	u64 a = size, b = 1, c = 2, d = 3, words[4];
	const u8 *pos = data;

	for (; size >= sizeof(words); size -= sizeof(words), pos += sizeof(words)) {
		memcpy(words, pos, sizeof(words));
		a = mix(a, words[0]);
		b = mix(b, words[1]);
		c = mix(c, words[2]);
		d = mix(d, words[3]);
	}
	while (size--)
		a = mix(a, *pos++);
	return mix(mix(mix(a, b), c), d);
}

void cache_key__init(struct cache_key *key, Elf *elf, int fd)
{
	const void *id;
	ssize_t len = dwelf_elf_gnu_build_id(elf, &id);
	struct stat st;

	*key = (struct cache_key){ 0 };
	/* A file with no name was made for this run, and will not be seen again. */
	if (len <= 0 || 2 * (size_t)len >= sizeof(key->build_id) || fstat(fd, &st) < 0 ||
	    !st.st_nlink)
		return;
	for (ssize_t i = 0; i < len; i++)
		sprintf(key->build_id + 2 * i, "%02x", ((const u8 *)id)[i]);
	key->stamp =
		mix(mix(mix(mix(0, st.st_size), st.st_ino), st.st_ctim.tv_sec), st.st_ctim.tv_nsec);
}

static int open_dir(const struct cache_key *key)
{
	__cleanup(error__deletep) struct error *err = NULL;
	__autofree char *path = NULL;

	if (!key->build_id[0])
		return -1;
	err = cache__dir("dwarf", &path);
	if (err) {
		pr_debug("DWARF is not cached: %s", err->message);
		return -1;
	}
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool dwarf_cache__load(const struct cache_key *key, const char *kind, struct blob *blob)
{
	__autofree char *name = xasprintf("%s.%s", key->build_id, kind);
	__autoclose int dir = open_dir(key);
	__autoclose int fd = -1;
	struct trailer trailer;
	struct stat st;
	size_t size;
	void *data;

	if (dir >= 0)
		fd = openat(dir, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || st.st_uid != geteuid() ||
	    (st.st_mode & (S_IWGRP | S_IWOTH)) || (size_t)st.st_size <= sizeof(trailer) ||
	    (size_t)st.st_size > MAX_CACHE_BYTES)
		return false;
	size = st.st_size - sizeof(trailer);
	if (pread(fd, &trailer, sizeof(trailer), size) != sizeof(trailer) ||
	    trailer.stamp != key->stamp)
		return false;
	data = mmap(NULL, st.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return false;
	*blob = (struct blob){ data, size, sigbus_guard__new(name) };
	sigbus_guard__cover(blob->guard, data, size);
	if (dwarf_cache__hash(data, size) != trailer.checksum) {
		pr_debug("the cache's %s is damaged", name);
		blob__release(blob);
		return false;
	}
	/* The time of modification is that of the last use. */
	futimens(fd, NULL);
	pr_debug("using the cache's %s", name);
	return true;
}

struct cache_file {
	const char *name;
	struct timespec used;
	u64 size;
};

static int newest_first(const void *a, const void *b)
{
	const struct timespec *x = &((const struct cache_file *)a)->used;
	const struct timespec *y = &((const struct cache_file *)b)->used;

	return compare(y->tv_sec, x->tv_sec) ?: compare(y->tv_nsec, x->tv_nsec);
}

static void make_room(int dir, u64 needed)
{
	__autoarray ARRAY(struct cache_file) entries = { 0 };
	STRLIST(names);
	struct stat st;

	file__list_dir(dir, ".", &names);
	array__for_each(name, &names)
		if (fstatat(dir, *name, &st, AT_SYMLINK_NOFOLLOW) == 0)
			array__add(&entries, { *name, st.st_mtim, st.st_size });
	array__sort(&entries, newest_first);
	array__for_each(entry, &entries) {
		needed += entry->size;
		if (needed > MAX_CACHE_BYTES)
			unlinkat(dir, entry->name, 0);
	}
}

void dwarf_cache__store(const struct cache_key *key, const char *kind, const struct blob *blob)
{
	__autofree char *name = xasprintf("%s.%s", key->build_id, kind);
	char *draft = NULL;
	struct trailer trailer = { .stamp = key->stamp };
	size_t size = blob->size + sizeof(trailer);
	__autoclose int dir = open_dir(key);
	__autoclose int fd = -1;
	struct rlimit limit;

	/* Writing past the limit on file size would raise a signal. */
	if (dir < 0 || size > MAX_ENTRY_BYTES || getrlimit(RLIMIT_FSIZE, &limit) < 0 ||
	    size > limit.rlim_cur)
		return;
	make_room(dir, size);
	trailer.checksum = dwarf_cache__hash(blob->data, blob->size);
	fd = new_file__open(dir, name, &draft);
	if (fd < 0)
		return;
	/* Renaming over a file would make ext4 write the new one out at once. */
	unlinkat(dir, name, 0);
	if (!file__write_all(fd, blob->data, blob->size) ||
	    !file__write_all(fd, &trailer, sizeof(trailer)) ||
	    !new_file__name(fd, dir, name, &draft))
		new_file__discard(dir, &draft);
}
