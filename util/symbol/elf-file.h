/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_ELF_FILE_H
#define PERF_BPF_SYMBOL_ELF_FILE_H

/* An open ELF file for this machine, whose headers have been checked against its size. */

#include <gelf.h>

#include "base/array.h"
#include "base/error.h"

#define BUILD_ID_MAX 32

struct build_id {
	u8 bytes[BUILD_ID_MAX];
	size_t size; /* 0 if there is none */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id_text build_id__text(const struct build_id *id);
/* False if either is absent. */
bool build_id__equal(const struct build_id *a, const struct build_id *b);
/* Looks through raw ELF notes, such as the content of /sys/kernel/notes. */
bool build_id__from_notes(const void *notes, size_t size, struct build_id *id);

struct elf_file {
	char *path; /* for messages */
	int fd;     /* -1 if it came from memory */
	Elf *elf;
	GElf_Ehdr ehdr;
	const u8 *image;
	size_t size;
	struct build_id build_id;
	ARRAY(GElf_Phdr) loads;
	void *owned_image;
	struct sigbus_guard *guard;
	u64 note_bytes_read;
};

/* Only regular files are opened, so a FIFO or a device in the file's place does no harm. */
struct error *elf_file__open(const char *path, struct elf_file **out);
/* The same under ROOT, or for a descriptor that has found it: see base/foreign-file.h. */
struct error *elf_file__open_in(const char *root, const char *path, struct elf_file **out);
struct error *elf_file__open_found(int path_fd, const char *name, struct elf_file **out);
/* Takes over IMAGE, from malloc(), even on failure. */
struct error *elf_file__from_memory(void *image, size_t size, const char *name,
				    struct elf_file **out);
void elf_file__delete(struct elf_file *file);
DEFINE_CLEANUP(elf_file__delete, struct elf_file)

/* NULL if there is none. SHDR may be NULL. */
Elf_Scn *elf_file__section(const struct elf_file *file, const char *name, GElf_Shdr *shdr);
/* The section's bytes as they are in the file; NULL if it is absent or has none. */
const void *elf_file__section_data(const struct elf_file *file, const char *name, size_t *size);
bool elf_file__has_dwarf(const struct elf_file *file);
/* Whether it describes code that it does not hold, as a separate debug file does. */
bool elf_file__is_debug_only(const struct elf_file *file);

/* Between link-time addresses and file offsets, through the segment that holds them. */
bool elf_file__addr_to_off(const struct elf_file *file, u64 addr, u64 *off);
bool elf_file__off_to_addr(const struct elf_file *file, u64 off, u64 *addr);
/* The bytes from ADDR to the end of its executable segment, or NULL if it is in none. */
const u8 *elf_file__code(const struct elf_file *file, u64 addr, size_t *size);

#endif
