// SPDX-License-Identifier: GPL-2.0-only
#include "symbol/go-functions.h"

#include "symbol/elf-limits.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* Offsets count from the start of the header. */
struct table_header {
	u32 magic;
	u8 padding[2], min_insn_size, pointer_size;
	u64 nr_functions, nr_files;
	u64 text_start;
	u64 names_off, units_off, files_off, pc_tables_off, functions_off;
};

/* One more row than there are functions ends the last one. */
struct table_row {
	u32 text_off;
	u32 record_off; /* from functions_off */
};

struct function_record {
	u32 text_off;
	u32 name_off; /* from names_off */
};

bool go_functions__present(const struct elf_file *file)
{
	return elf_file__section(file, ".go.buildinfo", NULL) ||
	       elf_file__section(file, ".note.go.buildid", NULL) ||
	       elf_file__section(file, ".gopclntab", NULL);
}

void go_functions__for_each(const struct elf_file *file,
			    void (*fn)(const char *name, u64 addr, u64 size, void *arg), void *arg)
{
	size_t size = 0;
	const char *table = elf_file__section_data(file, ".gopclntab", &size) ?:
				    elf_file__section_data(file, ".data.rel.ro.gopclntab", &size);
	struct table_header header;
	const char *last_nul;

	if (!table || size < sizeof(header))
		return;
	memcpy(&header, table, sizeof(header));
	if ((header.magic != MAGIC_GO_1_18 && header.magic != MAGIC_GO_1_20) ||
	    !header.text_start || header.names_off > size || header.functions_off > size ||
	    header.nr_functions > ELF_MAX_SYMBOLS ||
	    header.nr_functions >= (size - header.functions_off) / sizeof(struct table_row))
		return;

	last_nul = memrchr(table, 0, size);
	for (u64 i = 0; last_nul && i < header.nr_functions; i++) {
		struct function_record record;
		struct table_row rows[2];
		u64 at;

		memcpy(rows, table + header.functions_off + i * sizeof(*rows), sizeof(rows));
		at = header.functions_off + rows[0].record_off;
		if (at + sizeof(record) > size || rows[1].text_off < rows[0].text_off)
			return;
		memcpy(&record, table + at, sizeof(record));
		at = header.names_off + record.name_off;
		if (at > (u64)(last_nul - table))
			return;
		fn(table + at, header.text_start + rows[0].text_off,
		   rows[1].text_off - rows[0].text_off, arg);
	}
}
