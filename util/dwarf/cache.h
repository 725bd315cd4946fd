/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_CACHE_H
#define PERF_BPF_DWARF_CACHE_H

/*
 * Keeps what is slow to work out from a debug file, under its build ID. An entry that is damaged,
 * made from another file or owned by another user is absent, and a failure to store is silent.
 */

#include <libelf.h>

#include "base/compiler.h"

/* Bytes on the heap, or in a mapped entry. A zeroed one is empty. */
struct blob {
	void *data;
	size_t size;
	struct sigbus_guard *guard; /* NULL unless it is mapped */
};

void blob__release(struct blob *blob);

struct cache_key {
	char build_id[2 * 64 + 1]; /* in hexadecimal; if empty, nothing is cached */
	u64 stamp;                 /* tells files with one build ID apart, as after dwz */
};

void cache_key__init(struct cache_key *key, Elf *elf, int fd);
u64 dwarf_cache__hash(const void *data, size_t size);
/* KIND names the format, so it changes whenever that does. */
bool dwarf_cache__load(const struct cache_key *key, const char *kind, struct blob *blob);
void dwarf_cache__store(const struct cache_key *key, const char *kind, const struct blob *blob);

#endif
