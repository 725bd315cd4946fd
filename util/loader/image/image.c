// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/image.h"

#include <endian.h>

#include "arch/foreign.h"

#define MAX_SECTIONS 20000

static struct error *damaged(const char *what)
{
	return error__new(ENOEXEC, "the object is damaged: %s", what);
}

static struct error *truncated(const struct image *image)
{
	return error__new(ENOEXEC, "the object is truncated: it ends after %zu bytes",
			  image->bytes.len);
}

static struct error *check_header(const struct image *image)
{
	const int our_order = BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB;
	const Elf64_Ehdr *header = image__header(image);
	size_t size = image->bytes.len;

	if (!size)
		return error__new(ENOEXEC, "the file is empty");
	if (memcmp(header, ELFMAG, min(size, (size_t)SELFMAG)) != 0)
		return error__hint(error__new(ENOEXEC, "this is not an ELF file"),
				   "the name of a source file must end in .c");
	if (size < sizeof(*header))
		return truncated(image);
	if (header->e_ident[EI_DATA] != our_order)
		return error__hint(error__new(ENOEXEC,
					      "the object is %s-endian, unlike this machine",
					      our_order == ELFDATA2LSB ? "big" : "little"),
				   "compile it with 'clang -target bpf'");
	/* Early compilers left the machine out. */
	if (header->e_machine != EM_BPF && header->e_machine != EM_NONE)
		return error__hint(error__new(ENOEXEC, "the object holds %s code, not BPF",
					      foreign__machine_name(header->e_machine) ?: "native"),
				   "compile it with 'clang -target bpf -O2 -g -c'");
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_type != ET_REL)
		return error__new(ENOEXEC, "this is not a 64-bit relocatable object");
	if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shoff % 8 ||
	    header->e_shoff < sizeof(*header) || header->e_shstrndx >= header->e_shnum)
		return damaged("its header is not valid");
	if (header->e_shnum > MAX_SECTIONS)
		return error__new(E2BIG, "the object has more than %d sections", MAX_SECTIONS);
	if (header->e_shoff > size || header->e_shnum * sizeof(Elf64_Shdr) > size - header->e_shoff)
		return truncated(image);
	return NULL;
}

static bool overlaps(const Elf64_Shdr *section, u64 start, u64 size)
{
	return section->sh_size && section->sh_offset < start + size &&
	       start < section->sh_offset + section->sh_size;
}

static bool is_code(const Elf64_Shdr *section)
{
	return section->sh_type == SHT_PROGBITS && (section->sh_flags & SHF_EXECINSTR);
}

static const char *string_at(const struct image *image, size_t table_index, size_t offset)
{
	const Elf64_Shdr *table = image__section(image, table_index);
	const char *text;

	if (table->sh_type != SHT_STRTAB || offset >= table->sh_size)
		return NULL;
	text = (const char *)image__data(image, table) + offset;
	return memchr(text, 0, table->sh_size - offset) ? text : NULL;
}

static int by_offset(const void *a, const void *b)
{
	return compare(((const Elf64_Shdr *)a)->sh_offset, ((const Elf64_Shdr *)b)->sh_offset);
}

static bool share_bytes(const struct image *image)
{
	__autoarray ARRAY(Elf64_Shdr) filled = { 0 };

	for (size_t i = 0; i < image__header(image)->e_shnum; i++) {
		const Elf64_Shdr *section = image__section(image, i);

		if (section->sh_type != SHT_NOBITS && section->sh_size)
			array__add(&filled, *section);
	}
	array__sort(&filled, by_offset);
	for (size_t i = 1; i < filled.nr; i++) {
		if (overlaps(&filled.v[i - 1], filled.v[i].sh_offset, filled.v[i].sh_size))
			return true;
	}
	return false;
}

/* After this, every section's data may be read and changed without harm to anything else. */
static struct error *read_sections(struct image *image)
{
	const Elf64_Ehdr *header = image__header(image);

	for (size_t i = 0; i < header->e_shnum; i++) {
		const Elf64_Shdr *section = image__section(image, i);
		bool has_words = is_code(section) || section->sh_type == SHT_SYMTAB ||
				 section->sh_type == SHT_REL;

		if (section->sh_type == SHT_NOBITS)
			continue;
		if (section->sh_offset > image->bytes.len ||
		    section->sh_size > image->bytes.len - section->sh_offset)
			return truncated(image);
		if (overlaps(section, 0, sizeof(*header)) ||
		    overlaps(section, header->e_shoff, header->e_shnum * sizeof(*section)) ||
		    (has_words && section->sh_size && section->sh_offset % 8) ||
		    (section->sh_type == SHT_SYMTAB && section->sh_link >= header->e_shnum))
			return damaged("a section is out of place");
	}
	if (share_bytes(image))
		return damaged("two sections overlap");
	for (size_t i = 0; i < header->e_shnum; i++) {
		const char *name =
			string_at(image, header->e_shstrndx, image__section(image, i)->sh_name);

		if (!name)
			return damaged("a section has no name");
		strlist__add(&image->sections, name);
	}
	return NULL;
}

size_t image__find(const struct image *image, const char *name)
{
	for (size_t i = 1; i < image->sections.nr; i++) {
		if (streq(image->sections.v[i], name) &&
		    image__section(image, i)->sh_type == SHT_PROGBITS)
			return i;
	}
	return 0;
}

static const Elf64_Shdr *symbol_table(const struct image *image)
{
	for (size_t i = 1; i < image->sections.nr; i++) {
		if (image__section(image, i)->sh_type == SHT_SYMTAB)
			return image__section(image, i);
	}
	return NULL;
}

Elf64_Sym *image__symbols(const struct image *image, size_t *nr)
{
	const Elf64_Shdr *table = symbol_table(image);

	*nr = table->sh_size / sizeof(Elf64_Sym);
	return image__data(image, table);
}

const char *image__symbol_name(const struct image *image, const Elf64_Sym *symbol)
{
	return string_at(image, symbol_table(image)->sh_link, symbol->st_name) ?: "";
}

bool image__holds_programs(const struct image *image, size_t index)
{
	return index < image->sections.nr && is_code(image__section(image, index)) &&
	       image__section(image, index)->sh_size && !streq(image->sections.v[index], ".text");
}

static void add_program(struct image *image, const Elf64_Sym *symbol)
{
	const char *name = image->sections.v[symbol->st_shndx];
	bool is_off = name[0] == '?';

	array__add(&image->programs, (struct image_program){
					     .function = xstrdup(image__symbol_name(image, symbol)),
					     .section = symbol->st_shndx,
					     .offset = symbol->st_value,
					     .size = symbol->st_size,
					     .section_name = xstrdup(name + is_off),
					     .is_off = is_off,
				     });
}

/* libbpf wants each program to be a global function; old ones are static, or have no type. */
static void expose_programs(struct image *image)
{
	size_t nr;
	Elf64_Sym *symbols = image__symbols(image, &nr);

	for (Elf64_Sym *symbol = symbols; symbol < symbols + nr; symbol++) {
		if (!image__holds_programs(image, symbol->st_shndx))
			continue;
		if (symbol->st_info == ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE) && !symbol->st_value)
			symbol->st_size = image__section(image, symbol->st_shndx)->sh_size;
		else if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
			continue;
		symbol->st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
		add_program(image, symbol);
	}
}

static void read_license(struct image *image)
{
	size_t index = image__find(image, "license");
	const Elf64_Shdr *section = image__section(image, index);

	if (index)
		memcpy(image->license, image__data(image, section),
		       min(section->sh_size, sizeof(image->license) - 1));
}

struct error *image__read(struct image *image)
{
	TRY(check_header(image));
	TRY(read_sections(image));
	if (!symbol_table(image))
		return error__hint(error__new(ENOEXEC, "the object has no symbol table"),
				   "do not strip it, or only with 'llvm-strip -g'");
	read_license(image);
	expose_programs(image);
	return NULL;
}

void image__release(struct image *image)
{
	array__for_each(map, &image->maps) {
		free(map->name);
		closep(&map->fd);
	}
	array__release(&image->maps);
	array__for_each(program, &image->programs) {
		free(program->function);
		free(program->section_name);
	}
	array__release(&image->programs);
	strlist__release(&image->sections);
	strbuf__release(&image->bytes);
}
