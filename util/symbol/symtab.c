// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/symtab.h"

#include <ctype.h>

#include "arch/hazards.h"
#include "base/log.h"
#include "base/search.h"
#include "symbol/go-functions.h"

#define VERSION_HIDDEN 0x8000
#define MAX_VERSIONS 1024
#define MAX_VERSIONED_NAME 4096
/* How many symbols back to look for a function that encloses smaller ones. */
#define MAX_NESTED 64
/* Symbols can share the bytes of their names, and so have far more text than the file does. */
#define MAX_NAME_BYTES (1ULL << 30)
#define RADIX_BITS 11
#define RADIX (1U << RADIX_BITS)

/* The versions of the symbols in .dynsym. */
struct symbol_versions {
	Elf_Data *indexes;
	const char *names[MAX_VERSIONS];
};

static void read_version_names(Elf *elf, Elf_Data *data, size_t strings,
			       struct symbol_versions *versions)
{
	GElf_Verdaux aux;
	GElf_Verdef def;

	for (size_t at = 0; at < data->d_size && gelf_getverdef(data, (int)at, &def);
	     at += def.vd_next) {
		if (!(def.vd_flags & VER_FLG_BASE) && def.vd_ndx < MAX_VERSIONS &&
		    gelf_getverdaux(data, (int)(at + def.vd_aux), &aux))
			versions->names[def.vd_ndx] = elf_strptr(elf, strings, aux.vda_name);
		if (!def.vd_next)
			break;
	}
}

static void read_versions(Elf *elf, struct symbol_versions *versions)
{
	GElf_Shdr shdr;
	Elf_Data *data;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		if (!gelf_getshdr(scn, &shdr))
			continue;
		if (shdr.sh_type == SHT_GNU_versym)
			versions->indexes = elf_getdata(scn, NULL);
		if (shdr.sh_type == SHT_GNU_verdef && (data = elf_getdata(scn, NULL)))
			read_version_names(elf, data, shdr.sh_link, versions);
	}
}

static void set_version(struct symtab *symtab, struct symbol *symbol,
			const struct symbol_versions *versions, int index)
{
	const char *at = symbol->is_global ? strchr(symbol->name, '@') : NULL;
	GElf_Versym version;

	if (at && at - symbol->name <= MAX_VERSIONED_NAME) {
		symbol->is_old_version = at[1] != '@';
		symbol->version = at + (symbol->is_old_version ? 1 : 2);
		symbol->name = xstrndup(symbol->name, at - symbol->name);
		array__add(&symtab->strings, (char *)symbol->name);
	} else if (versions->indexes && gelf_getversym(versions->indexes, index, &version)) {
		symbol->is_old_version = version & VERSION_HIDDEN;
		version &= ~VERSION_HIDDEN;
		symbol->version = version < MAX_VERSIONS ? versions->names[version] : NULL;
	}
}

static bool kind_of(const GElf_Sym *sym, u8 *kind)
{
	switch (GELF_ST_TYPE(sym->st_info)) {
	case STT_FUNC:
		*kind = SYMBOL_FUNCTION;
		return true;
	case STT_GNU_IFUNC:
		*kind = SYMBOL_IFUNC;
		return true;
	case STT_OBJECT:
		*kind = SYMBOL_OBJECT;
		return true;
	case STT_NOTYPE:
		*kind = SYMBOL_LABEL;
		return true;
	default:
		return false;
	}
}

/* Returns false once the names have passed the limit. */
static bool count_name(struct symtab *symtab, const char *name)
{
	if (symtab->name_bytes <= MAX_NAME_BYTES)
		symtab->name_bytes += strlen(name);
	return symtab->name_bytes <= MAX_NAME_BYTES;
}

/* A mapping symbol, such as "$x", is no name. Only those of sections with code are of use. */
static bool take_mapping(struct symtab *symtab, Elf *elf, const struct symbol *symbol)
{
	enum mapping_symbol kind = symbol->kind == SYMBOL_LABEL && !symbol->is_global ?
					   arch__mapping_symbol(symbol->name) :
					   MAPPING_NONE;
	GElf_Shdr shdr;

	if (kind && gelf_getshdr(elf_getscn(elf, symbol->section), &shdr) &&
	    (shdr.sh_flags & SHF_EXECINSTR))
		array__add(&symtab->mappings, { symbol->addr, kind == MAPPING_DATA });
	return kind;
}

static void add_section(struct symtab *symtab, Elf *elf, Elf_Scn *scn, const GElf_Shdr *shdr)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	struct symbol_versions versions = { 0 };
	const char *source = NULL;
	GElf_Sym sym;

	if (data && !symtab->symbols.v && data->d_size >= sizeof(Elf64_Sym)) {
		symtab->symbols.cap = data->d_size / sizeof(Elf64_Sym);
		symtab->symbols.v = xcalloc_dense(symtab->symbols.cap, sizeof(struct symbol));
	}
	if (shdr->sh_type == SHT_DYNSYM)
		read_versions(elf, &versions);
	for (int i = 1; data && gelf_getsym(data, i, &sym); i++) {
		struct symbol symbol = {
			.addr = sym.st_value,
			.size = sym.st_size,
			.name = elf_strptr(elf, shdr->sh_link, sym.st_name),
			.section = sym.st_shndx,
			.is_global = GELF_ST_BIND(sym.st_info) != STB_LOCAL,
			.is_weak = GELF_ST_BIND(sym.st_info) == STB_WEAK,
		};

		if (GELF_ST_TYPE(sym.st_info) == STT_FILE)
			source = symbol.name && *symbol.name ? symbol.name : NULL;
		if (!symbol.name || !*symbol.name || !kind_of(&sym, &symbol.kind) ||
		    sym.st_shndx == SHN_UNDEF || sym.st_shndx == SHN_ABS ||
		    take_mapping(symtab, elf, &symbol))
			continue;
		if (!count_name(symtab, symbol.name))
			return;
		symbol.source = symbol.is_global ? NULL : source;
		set_version(symtab, &symbol, &versions, i);
		array__add(&symtab->symbols, symbol);
	}
}

static void add_go_function(const char *name, u64 addr, u64 size, void *arg)
{
	struct symtab *symtab = arg;

	if (count_name(symtab, name))
		array__add(&symtab->symbols,
			   { .addr = addr, .size = size, .name = name, .is_global = true });
}

void symtab__add_elf(struct symtab *symtab, const struct elf_file *file)
{
	GElf_Shdr shdr;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(file->elf, scn));) {
		if (gelf_getshdr(scn, &shdr) &&
		    (shdr.sh_type == SHT_SYMTAB || shdr.sh_type == SHT_DYNSYM))
			add_section(symtab, file->elf, scn, &shdr);
	}
	if (!elf_file__section(file, ".symtab", NULL))
		go_functions__for_each(file, add_go_function, symtab);
	if (symtab->name_bytes > MAX_NAME_BYTES)
		pr_warning("symbols of '%s' are left out: their names pass the limit of 1 GB",
			   file->path);
	symtab->sorted = false;
}

void symtab__add_exports(struct symtab *symtab, const struct elf_file *file)
{
	GElf_Shdr shdr;
	Elf_Scn *scn = elf_file__section(file, ".dynsym", &shdr);

	if (scn && shdr.sh_type == SHT_DYNSYM)
		add_section(symtab, file->elf, scn, &shdr);
	symtab->sorted = false;
}

void symtab__add_kallsyms(struct symtab *symtab, const struct kallsyms *kallsyms,
			  const char *module)
{
	bool all = module && streq(module, "*");

	array__for_each(entry, &kallsyms->symbols) {
		int type = tolower((u8)entry->type);

		if (!all && !streq(entry->module ?: "", module ?: ""))
			continue;
		*array__push(&symtab->symbols) = (struct symbol){
			.addr = entry->addr,
			.name = entry->name,
			.kind = kallsym__is_function(entry) ? SYMBOL_FUNCTION : SYMBOL_OBJECT,
			.is_global = type != entry->type,
		};
	}
	symtab->sorted = false;
}

void symtab__release(struct symtab *symtab)
{
	array__release(&symtab->symbols);
	array__release(&symtab->mappings);
	strlist__release(&symtab->strings);
}

/* Of the symbols at one address, the best known comes last. */
static int compare_aliases(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->kind != b->kind)
		return compare(b->kind, a->kind);
	if (!a->size != !b->size)
		return a->size ? 1 : -1;
	if (a->is_global != b->is_global)
		return a->is_global ? 1 : -1;
	if (a->is_old_version != b->is_old_version)
		return a->is_old_version ? -1 : 1;
	for (const char *x = a->name, *y = b->name; *x == '_' || *y == '_'; x++, y++)
		if (*x != *y)
			return *x == '_' ? -1 : 1;
	/* Such are index for strchr, and bcmp for memcmp. */
	if (a->kind == SYMBOL_IFUNC && a->is_weak != b->is_weak)
		return a->is_weak ? -1 : 1;
	return compare(strlen(b->name), strlen(a->name)) ?: strcmp(b->name, a->name);
}

struct sort_key {
	u64 addr;
	size_t index;
};

/* A radix sort, which for a kernel's symbols is several times faster than qsort(). */
static struct sort_key *order_by_addr(const struct symbol *symbols, size_t nr)
{
	struct sort_key *keys = xcalloc(nr, sizeof(*keys));
	__autofree struct sort_key *spare = xcalloc(nr, sizeof(*keys));
	u64 differing = 0;

	for (size_t i = 0; i < nr; i++) {
		u64 addr = symbols[i].addr;

		keys[i] = (struct sort_key){ addr, i };
		/*
		 * A digit that only repeats the bit below it, as in a kernel's addresses, orders
		 * nothing.
		 */
		differing |= addr ^ addr << 1;
	}
	for (unsigned int shift = 0; shift < 64; shift += RADIX_BITS) {
		size_t starts[RADIX + 1] = { 0 };
		struct sort_key *sorted = spare;

		if (shift && !((differing >> shift) % RADIX))
			continue;
		for (size_t i = 0; i < nr; i++)
			starts[(keys[i].addr >> shift) % RADIX + 1]++;
		for (size_t digit = 1; digit < RADIX; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < nr; i++)
			sorted[starts[(keys[i].addr >> shift) % RADIX]++] = keys[i];
		spare = keys;
		keys = sorted;
	}
	return keys;
}

/* Data that ends where it starts is empty, so of two at one address, code comes last. */
static int compare_mappings(const void *left, const void *right)
{
	const struct symtab_mapping *a = left, *b = right;

	return compare(a->addr, b->addr) ?: compare(b->is_data, a->is_data);
}

void symtab__sort(struct symtab *symtab)
{
	__autofree struct sort_key *keys = NULL;
	size_t nr = symtab->symbols.nr;
	struct symbol *symbols;

	if (symtab->sorted || !nr)
		return;
	array__sort(&symtab->mappings, compare_mappings);
	keys = order_by_addr(symtab->symbols.v, nr);
	symbols = xcalloc_dense(nr, sizeof(*symbols));
	for (size_t i = 0; i < nr; i++)
		symbols[i] = symtab->symbols.v[keys[i].index];
	free(symtab->symbols.v);
	symtab->symbols.v = symbols;
	symtab->symbols.cap = nr;

	for (size_t start = 0, end = 0; start < nr; start = end) {
		while (end < nr && symbols[end].addr == symbols[start].addr)
			end++;
		if (end - start > 1)
			qsort(symbols + start, end - start, sizeof(*symbols), compare_aliases);
	}
	symtab->sorted = true;
}

const struct symbol *symtab__function_at(struct symtab *symtab, u64 addr)
{
	const struct symbol *nearest;
	size_t low;

	symtab__sort(symtab);
	low = array__partition(&symtab->symbols, symbol, symbol->addr <= addr);
	if (!low)
		return NULL;
	nearest = &symtab->symbols.v[low - 1];
	if (nearest->kind <= SYMBOL_IFUNC && !nearest->size)
		return nearest;
	for (size_t i = low; i > 0 && low - i < MAX_NESTED; i--) {
		const struct symbol *symbol = &symtab->symbols.v[i - 1];

		if (symbol->kind != SYMBOL_OBJECT && addr - symbol->addr < symbol->size)
			return symbol;
	}
	return nearest->kind == SYMBOL_LABEL && !nearest->size ? nearest : NULL;
}

bool symtab__is_data(struct symtab *symtab, u64 addr)
{
	const struct symbol *function = symtab__function_at(symtab, addr);
	size_t after = array__partition(&symtab->mappings, mapping, mapping->addr <= addr);
	const struct symtab_mapping *last = after ? &symtab->mappings.v[after - 1] : NULL;

	/* A later function may be from an object that has no mapping symbols, such as one of Go. */
	return last && last->is_data &&
	       (!function || function->kind == SYMBOL_LABEL || function->addr <= last->addr);
}
