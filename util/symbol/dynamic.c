// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/dynamic.h"

#include "arch/reloc.h"
#include "base/search.h"

#define MAX_ENTRIES 4096UL
#define MAX_STRING_SIZE 65536UL

struct dynamic_table {
	Elf_Data *data;
	size_t link; /* the section of its strings or symbols */
};

static struct dynamic_table find_table(const struct elf_file *file, const char *name)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = elf_file__section(file, name, &shdr);

	return scn ? (struct dynamic_table){ elf_getdata(scn, NULL), shdr.sh_link } :
		     (struct dynamic_table){ 0 };
}

/* The dynamic linker goes by the program headers, so a file need not have sections. */
static const u8 *find_segment(const struct elf_file *file, u32 type, size_t *size)
{
	GElf_Phdr phdr;

	for (int i = 0; i < file->ehdr.e_phnum && gelf_getphdr(file->elf, i, &phdr); i++) {
		if (phdr.p_type != type || phdr.p_offset > file->size)
			continue;
		*size = min(phdr.p_filesz, file->size - phdr.p_offset);
		return file->image + phdr.p_offset;
	}
	*size = 0;
	return NULL;
}

static const char *string_at(const struct elf_file *file, u64 off)
{
	const char *image = (const char *)file->image;

	return off < file->size && memchr(image + off, 0, min(file->size - off, MAX_STRING_SIZE)) ?
		       image + off :
		       NULL;
}

/* Gives the value of the first entry with TAG from number *NEXT on, and moves *NEXT past it. */
static bool next_entry(const struct elf_file *file, s64 tag, size_t *next, u64 *value)
{
	size_t size;
	const u8 *entries = find_segment(file, PT_DYNAMIC, &size);
	Elf64_Dyn entry;

	while (*next < min(size / sizeof(entry), MAX_ENTRIES)) {
		memcpy(&entry, entries + (*next)++ * sizeof(entry), sizeof(entry));
		*value = entry.d_un.d_val;
		if (entry.d_tag == tag || entry.d_tag == DT_NULL)
			return entry.d_tag == tag;
	}
	return false;
}

static const char *next_string(const struct elf_file *file, s64 tag, size_t *next)
{
	u64 strings_addr, strings_off, index;
	size_t first = 0;

	if (!next_entry(file, DT_STRTAB, &first, &strings_addr) ||
	    !elf_file__addr_to_off(file, strings_addr, &strings_off) ||
	    !next_entry(file, tag, next, &index))
		return NULL;
	return string_at(file, strings_off + index);
}

void dynamic__list_needed(const struct elf_file *file, struct strlist *names)
{
	size_t next = 0;

	for (const char *name; (name = next_string(file, DT_NEEDED, &next));)
		strlist__add(names, name);
}

const char *dynamic__string(const struct elf_file *file, s64 tag)
{
	size_t next = 0;

	return next_string(file, tag, &next);
}

u64 dynamic__debug_slot(const struct elf_file *file)
{
	size_t size, next = 0;
	const u8 *entries = find_segment(file, PT_DYNAMIC, &size);
	u64 value, addr;

	if (!next_entry(file, DT_DEBUG, &next, &value) ||
	    !elf_file__off_to_addr(file, entries - file->image, &addr))
		return 0;
	return addr + (next - 1) * sizeof(Elf64_Dyn) + offsetof(Elf64_Dyn, d_un);
}

const char *dynamic__interpreter(const struct elf_file *file)
{
	size_t size;
	const u8 *path = find_segment(file, PT_INTERP, &size);

	return size ? string_at(file, path - file->image) : NULL;
}

bool dynamic__is_program(const struct elf_file *file)
{
	struct dynamic_table dynamic = find_table(file, ".dynamic");
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(dynamic.data, i, &entry); i++) {
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			return true;
	}
	return file->ehdr.e_type == ET_EXEC;
}

bool dynamic__imports(const struct elf_file *file, const char *name)
{
	struct dynamic_table symbols = find_table(file, ".dynsym");
	GElf_Sym sym;

	for (int i = 1; gelf_getsym(symbols.data, i, &sym); i++) {
		if (sym.st_shndx == SHN_UNDEF &&
		    streq(elf_strptr(file->elf, symbols.link, sym.st_name) ?: "", name))
			return true;
	}
	return false;
}

bool dynamic__takes_address(const struct elf_file *file, const char *name)
{
	struct dynamic_table symbols = find_table(file, ".dynsym");
	struct dynamic_table relocs = find_table(file, ".rela.dyn");
	GElf_Rela rela;
	GElf_Sym sym;

	for (int i = 0; gelf_getrela(relocs.data, i, &rela); i++) {
		if (GELF_R_SYM(rela.r_info) &&
		    gelf_getsym(symbols.data, (int)GELF_R_SYM(rela.r_info), &sym) &&
		    streq(elf_strptr(file->elf, symbols.link, sym.st_name) ?: "", name))
			return true;
	}
	return false;
}

static bool is_global_function(const GElf_Sym *sym)
{
	u32 type = GELF_ST_TYPE(sym->st_info);

	return sym->st_shndx != SHN_UNDEF && GELF_ST_BIND(sym->st_info) != STB_LOCAL &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC);
}

size_t dynamic__count_defined(const struct elf_file *file, const char *table,
			      const struct strlist *names, const char **first)
{
	struct dynamic_table symbols = find_table(file, table);
	size_t nr = 0;
	GElf_Sym sym;

	*first = NULL;
	for (int i = 1; names->nr && gelf_getsym(symbols.data, i, &sym); i++) {
		const char *name, *found;

		if (!is_global_function(&sym))
			continue;
		name = elf_strptr(file->elf, symbols.link, sym.st_name) ?: "";
		found = strlist__find_sorted(names, name);
		nr += !!found;
		/*
		 * Of aliases, the shortest name is usually the best known, as "free" is in an
		 * allocator.
		 */
		if (found && (!*first || strlen(found) < strlen(*first)))
			*first = found;
	}
	return nr;
}

void dynamic__list_exports_at(const struct elf_file *file, const u64 *addrs, size_t nr,
			      struct strlist *names)
{
	const struct {
		const u64 *v;
		size_t nr;
	} sorted = { addrs, nr };
	struct dynamic_table symbols = find_table(file, ".dynsym");
	GElf_Sym sym;

	for (int i = 1; gelf_getsym(symbols.data, i, &sym); i++) {
		size_t at = array__partition(&sorted, addr, *addr < sym.st_value);

		if (at < nr && addrs[at] - sym.st_value < sym.st_size && is_global_function(&sym))
			strlist__add(names, elf_strptr(file->elf, symbols.link, sym.st_name) ?: "");
	}
	array__sort(names, compare_strings);
}

static bool slot_symbol(const struct dynamic_table *symbols, const GElf_Rela *rela, GElf_Sym *sym)
{
	enum reloc_kind kind = arch__reloc_kind(GELF_R_TYPE(rela->r_info));

	return (kind == RELOC_GLOB_DAT || kind == RELOC_JUMP_SLOT) &&
	       gelf_getsym(symbols->data, (int)GELF_R_SYM(rela->r_info), sym);
}

static bool defined_symbol(const struct dynamic_table *symbols, const GElf_Rela *rela,
			   GElf_Sym *sym)
{
	return slot_symbol(symbols, rela, sym) && sym->st_shndx != SHN_UNDEF;
}

static bool find_reloc(const struct elf_file *file, const char *section, u64 slot, GElf_Rela *rela)
{
	struct dynamic_table relocs = find_table(file, section);

	for (int i = 0; gelf_getrela(relocs.data, i, rela); i++) {
		if (rela->r_offset == slot)
			return true;
	}
	return false;
}

u64 dynamic__slot_target(const struct elf_file *file, u64 slot)
{
	struct dynamic_table symbols = find_table(file, ".dynsym");
	GElf_Rela rela;
	GElf_Sym sym;

	if (!find_reloc(file, ".rela.plt", slot, &rela) &&
	    !find_reloc(file, ".rela.dyn", slot, &rela))
		return 0;
	if (arch__reloc_kind(GELF_R_TYPE(rela.r_info)) == RELOC_RELATIVE)
		return rela.r_addend;
	return defined_symbol(&symbols, &rela, &sym) ? sym.st_value : 0;
}

const char *dynamic__slot_name(const struct elf_file *file, u64 slot)
{
	struct dynamic_table symbols = find_table(file, ".dynsym");
	GElf_Rela rela;
	GElf_Sym sym;

	if ((!find_reloc(file, ".rela.plt", slot, &rela) &&
	     !find_reloc(file, ".rela.dyn", slot, &rela)) ||
	    !gelf_getsym(symbols.data, (int)GELF_R_SYM(rela.r_info), &sym))
		return NULL;
	return elf_strptr(file->elf, symbols.link, sym.st_name);
}

u64 dynamic__import_slot(const struct elf_file *file, const char *name)
{
	static const char *const sections[] = { ".rela.dyn", ".rela.plt" };
	struct dynamic_table symbols = find_table(file, ".dynsym");
	GElf_Rela rela;
	GElf_Sym sym;

	for (size_t section = 0; section < ARRAY_SIZE(sections); section++) {
		struct dynamic_table relocs = find_table(file, sections[section]);

		for (int i = 0; gelf_getrela(relocs.data, i, &rela); i++) {
			if (slot_symbol(&symbols, &rela, &sym) && sym.st_shndx == SHN_UNDEF &&
			    streq(elf_strptr(file->elf, symbols.link, sym.st_name) ?: "", name))
				return rela.r_offset;
		}
	}
	return 0;
}

bool dynamic__variable_slot(const struct elf_file *file, u64 addr, u64 *slot, u64 *offset)
{
	/* A linker that does not combine relocations uses the second. */
	static const char *const sections[] = { ".rela.dyn", ".rela.got" };
	struct dynamic_table symbols = find_table(file, ".dynsym");
	GElf_Rela rela;
	GElf_Sym sym;

	for (size_t section = 0; section < ARRAY_SIZE(sections); section++) {
		struct dynamic_table relocs = find_table(file, sections[section]);

		for (int i = 0; gelf_getrela(relocs.data, i, &rela); i++) {
			if (!defined_symbol(&symbols, &rela, &sym) ||
			    GELF_ST_TYPE(sym.st_info) != STT_OBJECT ||
			    addr - sym.st_value >= sym.st_size)
				continue;
			*slot = rela.r_offset;
			*offset = addr - sym.st_value;
			return true;
		}
	}
	return false;
}
