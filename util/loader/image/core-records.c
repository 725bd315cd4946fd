// SPDX-License-Identifier: GPL-2.0-only
#include "loader/image/core-records.h"

#include "loader/image/btf-ext.h"

/* libbpf's mark for an instruction whose relocation failed. */
#define POISON 0xbad2310

/* NULL unless there are relocations. */
static char *find_table(const struct image *image, struct btf_ext_header *header)
{
	size_t index = image__find(image, ".BTF.ext");
	const Elf64_Shdr *section = image__section(image, index);
	char *ext = image__data(image, section);

	if (!index || section->sh_size < sizeof(*header))
		return NULL;
	memcpy(header, ext, sizeof(*header));
	if (header->size < sizeof(*header) || header->core.len < sizeof(u32) ||
	    (u64)header->size + header->core.offset + header->core.len > section->sh_size)
		return NULL;
	return ext + header->size + header->core.offset;
}

static size_t section_index(const struct image *image, const char *name)
{
	const char *number = text__after(name ?: "", IMAGE_SECTION_PREFIX);
	size_t index = number ? strtoul(number, NULL, 10) : image__find(image, name ?: "");

	return index < image->sections.nr &&
			       image__section(image, index)->sh_type == SHT_PROGBITS &&
			       (image__section(image, index)->sh_flags & SHF_EXECINSTR) ?
		       index :
		       0;
}

static bool read_record(struct core_records *records, const struct image *image, const char *table,
			size_t position, u32 name_off)
{
	struct core_record *record = array__push(&records->list);

	record->position = position;
	record->section_name_off = name_off;
	record->section = section_index(image, btf__name_by_offset(records->btf, name_off));
	memcpy(&record->relo, table + position, sizeof(record->relo));
	/* An instruction follows each that is relocated: at the least, an exit. */
	return record->section && record->relo.insn_off % sizeof(struct bpf_insn) == 0 &&
	       record->relo.insn_off + 2 * sizeof(struct bpf_insn) <=
		       image__section(image, record->section)->sh_size &&
	       core_access__parse(&record->access, records->btf, &record->relo);
}

static bool read_table(struct core_records *records, const struct image *image, const char *table,
		       size_t len)
{
	size_t position = sizeof(records->record_size);
	struct btf_ext_section section;

	memcpy(&records->record_size, table, sizeof(records->record_size));
	if (records->record_size < sizeof(struct bpf_core_relo))
		return false;
	while (position + sizeof(section) <= len) {
		memcpy(&section, table + position, sizeof(section));
		position += sizeof(section);
		for (u32 i = 0; i < section.nr_records; i++, position += records->record_size) {
			if (position + records->record_size > len ||
			    !read_record(records, image, table, position, section.name_off))
				return false;
		}
	}
	return true;
}

void core_records__read(struct core_records *records, const struct image *image)
{
	size_t btf_index = image__find(image, ".BTF");
	const Elf64_Shdr *section = image__section(image, btf_index);
	struct btf_ext_header header;
	const char *table = find_table(image, &header);

	if (!table || !btf_index)
		return;
	records->btf = btf__new(image__data(image, section), section->sh_size);
	if (!records->btf || !read_table(records, image, table, header.core.len))
		core_records__release(records);
}

void core_records__release(struct core_records *records)
{
	array__for_each(record, &records->list)
		core_access__release(&record->access);
	array__release(&records->list);
	btf__free(take_ptr(records->btf));
}

bool core_record__is_in(const struct core_record *record, const struct image_program *program)
{
	return program->section == record->section && record->relo.insn_off >= program->offset &&
	       record->relo.insn_off - program->offset < program->size;
}

static struct bpf_insn *instruction(const struct core_record *record, const struct image *image)
{
	return (struct bpf_insn *)image__data(image, image__section(image, record->section)) +
	       record->relo.insn_off / sizeof(struct bpf_insn);
}

static bool is_wide_load(const struct bpf_insn *insn)
{
	return insn->code == (BPF_LD | BPF_IMM | BPF_DW);
}

struct error *core_record__patch(struct core_record *record, const struct image *image, u64 value)
{
	struct bpf_insn *insn = instruction(record, image);
	u8 class = BPF_CLASS(insn->code);

	if (is_wide_load(insn)) {
		insn[0].imm = (s32)value;
		insn[1].imm = (s32)(value >> 32);
	} else if ((class == BPF_ALU || class == BPF_ALU64) && BPF_SRC(insn->code) == BPF_K &&
		   value <= INT32_MAX) {
		insn->imm = (s32)value;
	} else if ((class == BPF_LDX || class == BPF_ST || class == BPF_STX) &&
		   value <= INT16_MAX) {
		insn->off = (s16)value;
	} else {
		return error__new(ERANGE, "the instruction for '%s' cannot hold %llu",
				  record->access.text, (unsigned long long)value);
	}
	record->is_done = true;
	return NULL;
}

void core_record__poison(struct core_record *record, const struct image *image)
{
	const struct bpf_insn poison = { .code = BPF_JMP | BPF_CALL, .imm = POISON };
	struct bpf_insn *insn = instruction(record, image);

	if (is_wide_load(insn))
		insn[1] = poison;
	insn[0] = poison;
	record->is_done = true;
}

void core_records__drop_done(const struct core_records *records, const struct image *image)
{
	struct btf_ext_section section = { 0 };
	struct btf_ext_header header;
	char *table = find_table(image, &header);
	size_t section_at = 0;
	STRBUF(kept);

	if (!records->list.nr)
		return;
	strbuf__add_u32(&kept, records->record_size);
	array__for_each(record, &records->list) {
		if (record->is_done)
			continue;
		if (!section_at || section.name_off != record->section_name_off) {
			section = (struct btf_ext_section){ .name_off = record->section_name_off };
			section_at = kept.len;
			strbuf__extend(&kept, sizeof(section));
		}
		section.nr_records++;
		memcpy(kept.data + section_at, &section, sizeof(section));
		strbuf__add(&kept, table + record->position, records->record_size);
	}
	header.core.len = section_at ? kept.len : 0;
	memcpy(table, kept.data, header.core.len);
	memcpy(table - header.core.offset - header.size, &header, sizeof(header));
}
