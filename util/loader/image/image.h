/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_IMAGE_H
#define PERF_BPF_LOADER_IMAGE_IMAGE_H

/*
 * A private copy of an object file, checked, and changed so that libbpf takes it: programs'
 * sections get names that only our handler knows, and what libbpf 1.0 dropped is hidden from it.
 */

#include <elf.h>

#include "base/array.h"
#include "base/error.h"
#include "base/strbuf.h"
#include "base/text.h"

#define IMAGE_MAX_SIZE (256U << 20)
/* A program's section is renamed to this and its index in `sections`. */
#define IMAGE_SECTION_PREFIX "perf-bpf/"

struct legacy_map {
	char *name;
	u64 offset; /* in the section */
	u32 type, key_size, value_size, max_entries, flags;
	int fd; /* -1 until it is created */
};

/* A function in a section of programs. */
struct image_program {
	char *function;
	size_t section;
	u64 offset, size; /* in the section */
	/* Terms can change these two. */
	char *section_name; /* without a "?" before it */
	bool is_off;        /* at first, if there was one */
};

struct image {
	struct strbuf bytes;
	struct strlist sections; /* the names as they were */
	char license[64];
	/* A load of map I now has BPF_PSEUDO_MAP_FD and the descriptor -1 - I. */
	ARRAY(struct legacy_map) maps;
	ARRAY(struct image_program) programs;
};

/* Checks the file in `bytes`, and lists its sections and programs. See image__prepare(). */
struct error *image__read(struct image *image);
void image__release(struct image *image);

/* For the files that do the preparing. Appending to `bytes` moves what these point to. */

static inline Elf64_Ehdr *image__header(const struct image *image)
{
	return (Elf64_Ehdr *)image->bytes.data;
}

static inline Elf64_Shdr *image__section(const struct image *image, size_t index)
{
	return (Elf64_Shdr *)(image->bytes.data + image__header(image)->e_shoff) + index;
}

static inline void *image__data(const struct image *image, const Elf64_Shdr *section)
{
	return image->bytes.data + section->sh_offset;
}

/* The index of the first section of that name, or 0. */
size_t image__find(const struct image *image, const char *name);
bool image__holds_programs(const struct image *image, size_t index);
Elf64_Sym *image__symbols(const struct image *image, size_t *nr);
const char *image__symbol_name(const struct image *image, const Elf64_Sym *symbol);

#endif
