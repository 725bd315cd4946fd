// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/elf-limits.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "arch/foreign.h"
#include "base/text.h"

#define MAX_SECTIONS (1U << 18)
#define MAX_SEGMENTS 1024
#define MAX_CONTENT (32ULL << 30)
#define FREE_CONTENT (256ULL << 20)
/* DWARF compresses about fourfold. */
#define MAX_EXPANSION 64

struct error *elf_limits__check_header(int fd, const char *name)
{
	Elf64_Ehdr header;
	Elf64_Shdr first;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(&header, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return foreign__check_elf(&header, name);
	if (header.e_phnum > MAX_SEGMENTS)
		return error__new(EFBIG, "'%s' has more than the limit of %u segments", name,
				  MAX_SEGMENTS);
	/* A section count that is too large for e_shnum is in the first section header. */
	if (!header.e_shnum && header.e_shoff &&
	    pread(fd, &first, sizeof(first), (off_t)header.e_shoff) == sizeof(first) &&
	    first.sh_size > MAX_SECTIONS)
		return error__new(EFBIG, "'%s' has more than the limit of %u sections", name,
				  MAX_SECTIONS);
	return NULL;
}

static u64 max_content_of(u64 stored)
{
	return stored > (MAX_CONTENT - FREE_CONTENT) / MAX_EXPANSION ?
		       MAX_CONTENT :
		       FREE_CONTENT + MAX_EXPANSION * stored;
}

u64 elf_limits__max_content(int fd)
{
	struct stat st;

	if (fstat(fd, &st) < 0)
		return FREE_CONTENT;
	/* Some file systems do not count blocks. */
	return max_content_of(st.st_blocks ? min(st.st_blocks * 512, st.st_size) : st.st_size);
}

/* SHDR lies within the file. */
static u64 unpacked_size(const struct elf_contents *file, const GElf_Shdr *shdr, const char *name)
{
	const u8 *stored = file->image + shdr->sh_offset;
	u64 size = 0;

	if ((shdr->sh_flags & SHF_COMPRESSED) && shdr->sh_size >= sizeof(Elf64_Chdr)) {
		memcpy(&size, stored + offsetof(Elf64_Chdr, ch_size), sizeof(size));
	} else if (text__after(name, ".z") && shdr->sh_size >= strlen("ZLIB") + sizeof(size) &&
		   memcmp(stored, "ZLIB", strlen("ZLIB")) == 0) {
		memcpy(&size, stored + strlen("ZLIB"), sizeof(size));
		size = be64toh(size);
	}
	return max(size, shdr->sh_size);
}

/* A program's own variables are not read, and may well be all zeros. */
static bool is_program_data(const GElf_Shdr *shdr, const char *name)
{
	return shdr->sh_type == SHT_PROGBITS && (streq(name, ".data") || streq(name, ".rodata") ||
						 streq(name, ".ldata") || streq(name, ".lrodata"));
}

/* libelf unpacks a table of strings as soon as it is asked for one of them. */
static bool are_names_packed(const struct elf_contents *file, size_t index)
{
	GElf_Shdr shdr;

	return gelf_getshdr(elf_getscn(file->elf, index), &shdr) &&
	       (shdr.sh_flags & SHF_COMPRESSED);
}

/*
 * libdw hands out strings without looking for their ends. One that starts at or after this offset
 * would run off the mapping, unless the rest of the last page is there to end it.
 */
static u64 endless_from(const struct elf_contents *file)
{
	const u8 *last;

	if (file->fd >= 0 && file->size % getpagesize())
		return file->size;
	last = memrchr(file->image, 0, file->size);
	return last ? last + 1 - file->image : 0;
}

static bool holds_dwarf_strings(const GElf_Shdr *shdr, const char *name)
{
	return !(shdr->sh_flags & SHF_COMPRESSED) && strstr(name, ".debug_") &&
	       (strstr(name, "_str") || strstr(name, "_info") || strstr(name, "_types"));
}

struct error *elf_limits__check_sections(const struct elf_contents *file)
{
	u64 limit = file->fd < 0 ? FREE_CONTENT : elf_limits__max_content(file->fd);
	u64 left = limit, nr_symbols = 0, endless = endless_from(file);
	size_t names = 0;
	GElf_Shdr shdr;

	elf_getshdrstrndx(file->elf, &names);
	if (are_names_packed(file, names))
		return error__new(ENOEXEC, "the names of the sections of '%s' are compressed",
				  file->path);
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		const char *name;
		u64 size;

		if (!gelf_getshdr(scn, &shdr) || shdr.sh_type == SHT_NOBITS)
			continue;
		name = elf_strptr(file->elf, names, shdr.sh_name) ?: "";
		if (shdr.sh_size && shdr.sh_offset + shdr.sh_size > endless &&
		    holds_dwarf_strings(&shdr, name))
			return error__new(ENOEXEC,
					  "'%s' ends in the middle of a string of its DWARF",
					  file->path);
		size = is_program_data(&shdr, name) ? 0 : unpacked_size(file, &shdr, name);
		if (size > left)
			return error__new(
				EFBIG,
				"the sections of '%s' come to more than %" PRIu64
				" MB, the limit for a file that takes up so much of the disk",
				file->path, limit >> 20);
		left -= size;
		if (shdr.sh_type == SHT_SYMTAB || shdr.sh_type == SHT_DYNSYM)
			nr_symbols += size / sizeof(Elf64_Sym);
	}
	if (nr_symbols > ELF_MAX_SYMBOLS)
		return error__new(EFBIG, "'%s' has more than the limit of %u symbols", file->path,
				  ELF_MAX_SYMBOLS);
	return NULL;
}
