// SPDX-License-Identifier: GPL-2.0-only
#include "loader/object/param-usage.h"

/* How many arguments each helper takes, by its number. */
static const u8 helper_arities[] = {
#include <helper-arities.h>
};

struct insn_place {
	size_t section, index;
};

/* NULL if no instruction is there. The sections of an image lie apart, and within its bytes. */
static const struct bpf_insn *insn_at(const struct image *image, struct insn_place place)
{
	const Elf64_Shdr *section;

	if (place.section >= image->sections.nr)
		return NULL;
	section = image__section(image, place.section);
	if (section->sh_type != SHT_PROGBITS || !(section->sh_flags & SHF_EXECINSTR) ||
	    place.index >= section->sh_size / sizeof(struct bpf_insn))
		return NULL;
	return (const struct bpf_insn *)image__data(image, section) + place.index;
}

/* The call counts from the symbol of its relocation, or from itself if it has none. */
static struct insn_place find_callee(const struct image *image, struct insn_place call)
{
	size_t nr_symbols, distance = (size_t)insn_at(image, call)->imm + 1;
	const Elf64_Sym *symbols = image__symbols(image, &nr_symbols);

	for (size_t i = 1; i < image->sections.nr; i++) {
		const Elf64_Shdr *table = image__section(image, i);
		const Elf64_Rel *rels;

		if (table->sh_type != SHT_REL || table->sh_info != call.section)
			continue;
		rels = image__data(image, table);
		for (size_t j = 0; j < table->sh_size / sizeof(*rels); j++) {
			size_t symbol = ELF64_R_SYM(rels[j].r_info);

			if (rels[j].r_offset == call.index * sizeof(struct bpf_insn) &&
			    symbol < nr_symbols)
				return (struct insn_place){
					symbols[symbol].st_shndx,
					symbols[symbol].st_value / sizeof(struct bpf_insn) +
						distance
				};
		}
	}
	return (struct insn_place){ call.section, call.index + distance };
}

static bool reads(const struct bpf_insn *insn, enum insn_reg reg)
{
	bool is_src = insn->src_reg == reg, is_dst = insn->dst_reg == reg;

	if (insn->code == INSN_CALL)
		return !insn->src_reg && (u32)insn->imm < ARRAY_SIZE(helper_arities) &&
		       helper_arities[insn->imm] >= reg;
	switch (BPF_CLASS(insn->code)) {
	case BPF_LD:
		return false;
	case BPF_LDX:
		return is_src;
	case BPF_ST:
	case BPF_STX:
		return is_src || is_dst;
	case BPF_ALU:
	case BPF_ALU64:
		return is_src || (is_dst && BPF_OP(insn->code) != BPF_MOV);
	default:
		return is_src || is_dst;
	}
}

bool image_program__uses(const struct image_program *program, const struct image *image,
			 enum insn_reg reg)
{
	__autofree bool *is_seen =
		xcalloc(image->bytes.len / sizeof(struct bpf_insn), sizeof(bool));
	__autoarray ARRAY(struct insn_place) pending = { 0 };

	array__add(&pending, { program->section, program->offset / sizeof(struct bpf_insn) });
	while (pending.nr) {
		struct insn_place place = pending.v[--pending.nr];
		const struct bpf_insn *insn = insn_at(image, place);
		size_t next[2];

		if (!insn || is_seen[insn - (const struct bpf_insn *)image->bytes.data])
			continue;
		is_seen[insn - (const struct bpf_insn *)image->bytes.data] = true;
		if (reads(insn, reg))
			return true;
		if (insn->code == INSN_CALL && insn->src_reg == BPF_PSEUDO_CALL)
			array__add(&pending, find_callee(image, place));
		/* These overwrite the register. */
		if (insn->code == INSN_CALL || insn->dst_reg == reg)
			continue;
		insn__find_successors(insn, place.index, next);
		for (size_t i = 0; i < ARRAY_SIZE(next); i++)
			array__add(&pending, { place.section, next[i] });
	}
	return false;
}
