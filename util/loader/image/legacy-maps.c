// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/legacy-maps.h"

#include <bpf/bpf.h>

#include "kernel/cpus.h"
#include "kernel/privilege.h"
#include "loader/asm/insn.h"

/* type, key_size, value_size, max_entries and, in all but the oldest, map_flags */
#define MIN_WORDS 4
#define KNOWN_WORDS 5

static struct error *read_definition(struct legacy_map *map, const u8 *data, size_t size)
{
	u32 words[KNOWN_WORDS] = { 0 };

	memcpy(words, data, min(size, sizeof(words)));
	for (size_t i = sizeof(words); i < size; i++) {
		if (data[i])
			return error__new(
				EINVAL,
				"map '%s' sets a field after map_flags, which is not supported",
				map->name);
	}
	map->type = words[0];
	map->key_size = words[1];
	map->value_size = words[2];
	map->max_entries = words[3];
	map->flags = words[4];
	if (map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY && !map->max_entries)
		map->max_entries = cpus__nr_possible();
	return NULL;
}

static struct error *read_definitions(struct image *image, size_t index)
{
	const Elf64_Shdr *section = image__section(image, index);
	size_t nr_symbols;
	const Elf64_Sym *symbols = image__symbols(image, &nr_symbols);
	__autoarray ARRAY(u64) sizes = { 0 };

	for (const Elf64_Sym *symbol = symbols; symbol < symbols + nr_symbols; symbol++) {
		if (symbol->st_shndx != index || ELF64_ST_TYPE(symbol->st_info) == STT_SECTION)
			continue;
		array__add(&image->maps, (struct legacy_map){
						 .name = xstrdup(image__symbol_name(image, symbol)),
						 .offset = symbol->st_value,
						 .fd = -1,
					 });
		array__add(&sizes, symbol->st_size);
	}
	for (size_t i = 0; i < sizes.nr; i++) {
		struct legacy_map *map = &image->maps.v[i];
		/* Early compilers gave symbols no size. */
		u64 size = sizes.v[i] ?: section->sh_size / sizes.nr;

		if (size < MIN_WORDS * sizeof(u32) || map->offset > section->sh_size ||
		    size > section->sh_size - map->offset)
			return error__hint(
				error__new(EINVAL, "'%s' in section 'maps' is not a map definition",
					   map->name),
				"one starts with four 32-bit words: type, key_size, value_size, max_entries");
		TRY(read_definition(map, (const u8 *)image__data(image, section) + map->offset,
				    size));
	}
	return NULL;
}

static struct error *number_load(const struct image *image, const Elf64_Shdr *code,
				 const Elf64_Rel *rel, const Elf64_Sym *symbol)
{
	struct bpf_insn *insn;

	if (rel->r_offset % sizeof(*insn) || rel->r_offset >= code->sh_size ||
	    code->sh_size - rel->r_offset < 2 * sizeof(*insn))
		return error__new(EINVAL, "a relocation for a map lies outside the code");
	insn = (struct bpf_insn *)image__data(image, code) + rel->r_offset / sizeof(*insn);
	for (size_t i = 0; i < image->maps.nr && insn->code == INSN_LOAD_IMM64; i++) {
		if (image->maps.v[i].offset == symbol->st_value + insn->imm) {
			insn->src_reg = BPF_PSEUDO_MAP_FD;
			insn->imm = -1 - (s32)i;
			return NULL;
		}
	}
	return error__new(
		EINVAL,
		"bad relocation: instruction %zu refers to section 'maps', but not to a map",
		(size_t)rel->r_offset / sizeof(*insn));
}

static struct error *relocate(const struct image *image, size_t maps_index, Elf64_Shdr *table)
{
	const Elf64_Shdr *code = image__section(image, table->sh_info);
	size_t nr_symbols, nr_kept = 0;
	const Elf64_Sym *symbols = image__symbols(image, &nr_symbols);
	Elf64_Rel *rels = image__data(image, table);

	if (code->sh_type != SHT_PROGBITS || !(code->sh_flags & SHF_EXECINSTR))
		return NULL;
	for (size_t i = 0; i < table->sh_size / sizeof(*rels); i++) {
		size_t symbol = ELF64_R_SYM(rels[i].r_info);

		if (symbol < nr_symbols && symbols[symbol].st_shndx == maps_index)
			TRY(error__wrap(number_load(image, code, &rels[i], &symbols[symbol]),
					"section '%s'", image->sections.v[table->sh_info]));
		else
			rels[nr_kept++] = rels[i];
	}
	table->sh_size = nr_kept * sizeof(*rels);
	if (!nr_kept)
		table->sh_type = SHT_NULL;
	return NULL;
}

struct error *legacy_maps__extract(struct image *image)
{
	size_t index = image__find(image, "maps");

	if (!index)
		return NULL;
	TRY(read_definitions(image, index));
	for (size_t i = 1; i < image->sections.nr; i++) {
		Elf64_Shdr *section = image__section(image, i);

		if (section->sh_type == SHT_REL && section->sh_info < image->sections.nr)
			TRY(relocate(image, index, section));
	}
	return NULL;
}

struct error *legacy_maps__create(struct image *image)
{
	array__for_each(map, &image->maps) {
		LIBBPF_OPTS(bpf_map_create_opts, opts, .map_flags = map->flags);

		map->fd = bpf_map_create(map->type, text__is_identifier(map->name) ? map->name : "",
					 map->key_size, map->value_size, map->max_entries, &opts);
		if (map->fd < 0)
			return privilege__explain(
				error__errno(
					"cannot create map '%s' (type %u, key %u bytes, value %u bytes, %u entries)",
					map->name, map->type, map->key_size, map->value_size,
					map->max_entries),
				PRIVILEGE_BPF);
	}
	return NULL;
}

void legacy_maps__link(const struct image *image, struct bpf_insn *insns, size_t nr)
{
	for (struct bpf_insn *insn = insns; insn < insns + nr; insn++) {
		if (insn->code == INSN_LOAD_IMM64 && insn->src_reg == BPF_PSEUDO_MAP_FD &&
		    insn->imm < 0 && (size_t)(-1 - insn->imm) < image->maps.nr)
			insn->imm = image->maps.v[-1 - insn->imm].fd;
	}
}
