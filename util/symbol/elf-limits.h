/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_ELF_LIMITS_H
#define PERF_BPF_SYMBOL_ELF_LIMITS_H

/* How much a file may make us read or unpack. perf-bpf(1) lists these under LIMITS. */

#include <gelf.h>

#include "base/error.h"

#define ELF_MAX_SYMBOLS (1U << 24)
#define DWARF_MAX_UNITS (1U << 21)
/*
 * Functions can share a list of ranges, so a small file can have very many. It may have this many,
 * and one more for each of its bytes.
 */
#define DWARF_FREE_RANGES (1U << 20)

/* Call it before libelf is given FD: that sets memory aside for each section. */
struct error *elf_limits__check_header(int fd, const char *name);

/* A file whose sections are known to lie within it. */
struct elf_contents {
	Elf *elf;
	const u8 *image;
	size_t size;
	int fd; /* -1 for an image in memory */
	const char *path;
};

struct error *elf_limits__check_sections(const struct elf_contents *file);
/*
 * The most bytes that may be unpacked from FD. Holes and compression let a small file claim any
 * size, so the limit follows what it takes up on disk.
 */
u64 elf_limits__max_content(int fd);

#endif
