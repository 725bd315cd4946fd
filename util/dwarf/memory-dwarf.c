// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/memory-dwarf.h"

#include <string.h>

/* An ELF file of headers and names alone, in which each section has a byte as a placeholder. */
static void write_headers(struct strbuf *out, const struct memory_section *sections, size_t nr)
{
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(header),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = nr + 2,
		.e_shstrndx = nr + 1,
	};
	Elf64_Shdr section = { .sh_type = SHT_PROGBITS, .sh_size = 1 };
	STRBUF(names);

	strbuf__add(out, &header, sizeof(header));
	strbuf__extend(out, sizeof(section));
	strbuf__addch(&names, 0);
	for (size_t i = 0; i < nr; i++) {
		section.sh_name = names.len;
		strbuf__add(out, &section, sizeof(section));
		strbuf__add(&names, sections[i].name, strlen(sections[i].name) + 1);
	}
	section = (Elf64_Shdr){ .sh_type = SHT_STRTAB,
				.sh_offset = out->len + sizeof(section),
				.sh_size = names.len };
	strbuf__add(out, &section, sizeof(section));
	strbuf__add(out, names.data, names.len);
}

Dwarf *memory_dwarf__init(struct memory_dwarf *memory, const struct memory_section *sections,
			  size_t nr)
{
	write_headers(&memory->headers, sections, nr);
	memory->elf = elf_memory(memory->headers.data, memory->headers.len);
	/* Which of a section's two descriptors libdw reads depends on its version. */
	for (size_t i = 0; i < nr; i++) {
		Elf_Scn *scn = elf_getscn(memory->elf, i + 1);
		Elf_Data *raw = elf_rawdata(scn, NULL), *data = elf_getdata(scn, NULL);

		if (!raw || !data)
			return NULL;
		raw->d_buf = data->d_buf = (void *)sections[i].data;
		raw->d_size = data->d_size = sections[i].size;
	}
	memory->dwarf = dwarf_begin_elf(memory->elf, DWARF_C_READ, NULL);
	return memory->dwarf;
}

void memory_dwarf__release(struct memory_dwarf *memory)
{
	dwarf_end(take_ptr(memory->dwarf));
	elf_end(take_ptr(memory->elf));
	strbuf__release(&memory->headers);
}
