// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/eh-frame.h"

#include <dwarf.h>

/* As every linker writes it. The rows follow, in order. */
struct header {
	u8 version, frames_encoding, count_encoding, row_encoding;
	s32 frames;
	u32 nr_rows;
};

/* Both count from the header. */
struct eh_frame_hdr_row {
	s32 start, fde;
};

struct fde {
	u32 length, cie;
	s32 start; /* from this field */
	u32 size;
};

static bool read_at(const struct elf_file *file, u64 addr, void *data, size_t size)
{
	u64 off;

	if (!elf_file__addr_to_off(file, addr, &off) || off > file->size || size > file->size - off)
		return false;
	memcpy(data, file->image + off, size);
	return true;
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
	u64 base = header_addr(file), low = 0, high;
	struct eh_frame_hdr_row row, found = { 0 };
	struct header header;
	struct fde fde;

	if (!base || !read_at(file, base, &header, sizeof(header)) || header.version != 1 ||
	    header.frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
	    header.count_encoding != DW_EH_PE_udata4 ||
	    header.row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return false;
	for (high = header.nr_rows; low < high;) {
		u64 middle = (low + high) / 2;

		if (!read_at(file, base + sizeof(header) + middle * sizeof(row), &row, sizeof(row)))
			return false;
		if (base + row.start > addr) {
			high = middle;
		} else {
			low = middle + 1;
			found = row;
		}
	}
	if (!low || !read_at(file, base + found.fde, &fde, sizeof(fde)))
		return false;
	*start = base + found.start;
	*size = fde.size;
	/* An FDE with another encoding does not give the same start. */
	return base + found.fde + offsetof(struct fde, start) + fde.start == *start &&
	       addr - *start < *size;
}
