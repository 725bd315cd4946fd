// SPDX-License-Identifier: GPL-2.0-only
/* String tables share their bytes between names, so new names go in a longer copy of the table. */
#include "loader/image/image-rename.h"

#include "base/btf.h"
#include "loader/image/btf-ext.h"

static void replace_data(struct image *image, size_t index, const void *data, size_t size)
{
	strbuf__pad(&image->bytes, 8);
	image__section(image, index)->sh_offset = image->bytes.len;
	image__section(image, index)->sh_size = size;
	strbuf__add(&image->bytes, data, size);
}

static void rename_in_elf(struct image *image, const struct strlist *new_names)
{
	size_t index = image__header(image)->e_shstrndx;
	const Elf64_Shdr *old = image__section(image, index);
	STRBUF(table);

	strbuf__add(&table, image__data(image, old), old->sh_size);
	for (size_t i = 0; i < new_names->nr; i++) {
		if (!*new_names->v[i])
			continue;
		image__section(image, i)->sh_name = table.len;
		strbuf__add(&table, new_names->v[i], strlen(new_names->v[i]) + 1);
	}
	replace_data(image, index, table.data, table.len);
}

static u32 renamed(const struct image *image, const struct strlist *new_names, struct btf *btf,
		   u32 name_off)
{
	size_t index = image__find(image, btf__name_by_offset(btf, name_off) ?: "");
	int added = *new_names->v[index] ? btf__add_str(btf, new_names->v[index]) : -1;

	return added < 0 ? name_off : (u32)added;
}

/* Stops at what makes no sense, which libbpf then reports. */
static void rename_in_ext(const struct image *image, const struct strlist *new_names,
			  struct btf *btf, char *ext, u64 size)
{
	const size_t first_table = offsetof(struct btf_ext_header, functions);
	struct btf_ext_header header;
	struct btf_ext_table table;

	if (size < first_table)
		return;
	memcpy(&header, ext, first_table);
	for (u64 at = first_table; at + sizeof(table) <= header.size && header.size <= size;
	     at += sizeof(table)) {
		u32 record_size;
		u64 pos, end;

		memcpy(&table, ext + at, sizeof(table));
		pos = (u64)header.size + table.offset;
		end = pos + table.len;
		if (end > size || table.len < sizeof(record_size))
			continue;
		memcpy(&record_size, ext + pos, sizeof(record_size));
		pos += sizeof(record_size);
		while (pos + sizeof(struct btf_ext_section) <= end) {
			struct btf_ext_section section;

			memcpy(&section, ext + pos, sizeof(section));
			section.name_off = renamed(image, new_names, btf, section.name_off);
			memcpy(ext + pos, &section, sizeof(section));
			pos += sizeof(section) + min((u64)section.nr_records * record_size, size);
		}
	}
}

struct error *image__rename(struct image *image, const struct strlist *new_names)
{
	size_t btf_index = image__find(image, ".BTF"), ext_index = image__find(image, ".BTF.ext");
	__cleanup(btf__freep) struct btf *btf = NULL;
	const Elf64_Shdr *section;
	const void *raw;
	u32 size;

	rename_in_elf(image, new_names);
	if (!btf_index)
		return NULL;
	section = image__section(image, btf_index);
	btf = btf__new(image__data(image, section), section->sh_size);
	if (!btf)
		return error__new(ENOEXEC, "the object is damaged: its BTF cannot be read");
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		u32 name_off = btf__type_by_id(btf, id)->name_off;

		if (!btf_is_datasec(btf__type_by_id(btf, id)))
			continue;
		/* Adding a string moves the types. */
		name_off = renamed(image, new_names, btf, name_off);
		((struct btf_type *)btf__type_by_id(btf, id))->name_off = name_off;
	}
	section = image__section(image, ext_index);
	if (ext_index)
		rename_in_ext(image, new_names, btf, image__data(image, section), section->sh_size);
	raw = btf__raw_data(btf, &size);
	if (!raw)
		return error__errno("cannot copy the object's BTF");
	replace_data(image, btf_index, raw, size);
	return NULL;
}
