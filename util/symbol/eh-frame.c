// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/eh-frame.h"

#include <dwarf.h>

#include "base/search.h"

/* The header of .eh_frame_hdr as every linker writes it. The sorted rows follow. */
struct header {
	u8 version, frames_encoding, count_encoding, row_encoding;
	s32 frames;
	u32 nr_rows;
};

/* Both are offsets from the header. */
struct eh_frame_hdr_row {
	s32 start, fde;
} __packed;

struct fde {
	u32 length, cie;
	s32 start; /* from this field */
	u32 size;
};

static const void *bytes_at(const struct elf_file *file, u64 addr, size_t size)
{
	u64 off;

	if (!elf_file__addr_to_off(file, addr, &off) || off > file->size || size > file->size - off)
		return NULL;
	return file->image + off;
}

static bool read_at(const struct elf_file *file, u64 addr, void *data, size_t size)
{
	const void *bytes = bytes_at(file, addr, size);

	if (bytes)
		memcpy(data, bytes, size);
	return bytes;
}

static u64 header_addr(const struct elf_file *file)
{
	GElf_Phdr phdr;

	for (int i = 0; i < file->ehdr.e_phnum && gelf_getphdr(file->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_GNU_EH_FRAME)
			return phdr.p_vaddr;
	}
	return 0;
}

bool eh_frame__function_at(const struct elf_file *file, u64 addr, u64 *start, u64 *size)
{
	u64 base = header_addr(file);
	const struct eh_frame_hdr_row *rows;
	struct eh_frame_hdr_row found;
	size_t nr_before;
	struct header header;
	struct fde fde;

	if (!base || !read_at(file, base, &header, sizeof(header)) || header.version != 1 ||
	    header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	rows = bytes_at(file, base + sizeof(header), header.nr_rows * sizeof(*rows));
	nr_before =
		rows ? search__partition(rows, header.nr_rows, row, base + row->start <= addr) : 0;
	if (!nr_before)
		return false;
	found = rows[nr_before - 1];
	if (!read_at(file, base + found.fde, &fde, sizeof(fde)))
		return false;
	*start = base + found.start;
	*size = fde.size;
	/* An FDE with another encoding does not give the same start. */
	return base + found.fde + offsetof(struct fde, start) + fde.start == *start &&
	       addr - *start < *size;
}
