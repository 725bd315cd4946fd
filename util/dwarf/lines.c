// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/lines.h"

#include <dwarf.h>

#include "base/log.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "dwarf/source-path.h"

#define MAX_ENTRY_FIELDS 16
/* Each byte of a line program can make a row, so this bounds the memory for rows. */
#define MAX_TABLE_MB 64

static void read_old_names(struct line_table *table, struct cursor *cur)
{
	const char *name;

	/* Before DWARF 5, directory 0 is the compilation directory, and there is no file 0. */
	array__add(&table->dirs, "");
	while (*(name = cursor__string(cur)))
		array__add(&table->dirs, name);
	array__push(&table->files);
	while (*(name = cursor__string(cur))) {
		array__add(&table->files, { name, cursor__uleb(cur) });
		cursor__uleb(cur);
		cursor__uleb(cur);
	}
}

static void read_names(struct line_table *table, const struct raw_unit *unit, struct cursor *cur,
		       bool are_files)
{
	struct raw_attr_spec fields[MAX_ENTRY_FIELDS];
	size_t nr_fields = cursor__uint(cur, 1);

	if (nr_fields > MAX_ENTRY_FIELDS) {
		cursor__fail(cur);
		return;
	}
	for (size_t i = 0; i < nr_fields; i++) {
		fields[i].name = cursor__uleb(cur);
		fields[i].form = cursor__uleb(cur);
	}
	for (u64 left = cursor__uleb(cur); left && !cur->failed; left--) {
		struct line_file file = { 0 };

		for (size_t i = 0; i < nr_fields; i++) {
			struct raw_value value = raw_unit__read(unit, cur, fields[i].form);

			if (fields[i].name == DW_LNCT_path)
				file.name = raw_unit__string(unit, value);
			else if (fields[i].name == DW_LNCT_directory_index)
				file.dir = value.bits;
		}
		if (!file.name)
			cursor__fail(cur);
		else if (are_files)
			array__add(&table->files, file);
		else
			array__add(&table->dirs, file.name);
	}
}

bool line_table__load(struct line_table *table, const struct raw_file *file, u64 offset)
{
	struct cursor cur = raw_file__at(file, RAW_LINE, offset);
	struct raw_unit unit = { .file = file, .addr_size = 8 };
	u64 header_size;

	if (table->file == file && table->offset == offset)
		return true;
	table->file = NULL;
	table->dirs.nr = table->files.nr = 0;
	raw__enter(&cur, &unit.offset_size);
	if (cur.end - cur.pos > MAX_TABLE_MB << 20) {
		pr_warning_once(
			"a table of lines is left out: it is larger than the limit of %d MB",
			MAX_TABLE_MB);
		return false;
	}
	unit.version = cursor__uint(&cur, 2);
	if (unit.version >= 5)
		cursor__skip(&cur, 2);
	header_size = cursor__uint(&cur, unit.offset_size);
	table->program = cur;
	cursor__skip(&table->program, header_size);
	table->min_insn_size = cursor__uint(&cur, 1);
	if (unit.version >= 4)
		cursor__skip(&cur, 1);
	table->default_is_stmt = cursor__uint(&cur, 1);
	table->line_base = (s8)cursor__uint(&cur, 1);
	table->line_range = cursor__uint(&cur, 1);
	table->opcode_base = cursor__uint(&cur, 1);
	table->operand_counts = cur.pos;
	cursor__skip(&cur, (u64)table->opcode_base - 1);
	if (unit.version >= 5) {
		read_names(table, &unit, &cur, false);
		read_names(table, &unit, &cur, true);
	} else {
		read_old_names(table, &cur);
	}
	if (cur.failed || table->program.failed || unit.version < 2 || unit.version > 5 ||
	    !table->line_range)
		return false;
	table->file = file;
	table->offset = offset;
	return true;
}

void line_table__release(struct line_table *table)
{
	array__release(&table->dirs);
	array__release(&table->files);
	table->file = NULL;
}

char *line_table__path(const struct line_table *table, u64 file, const char *compile_dir)
{
	const struct line_file *entry = file < table->files.nr ? &table->files.v[file] : NULL;
	STRBUF(path);

	if (!entry || !entry->name)
		return NULL;
	/* From DWARF 5 on, the table itself has the compilation directory. */
	source_path__append(&path, table->dirs.nr && *table->dirs.v[0] ? table->dirs.v[0] :
				   compile_dir                         ?:
									 "");
	if (entry->dir && entry->dir < table->dirs.nr)
		source_path__append(&path, table->dirs.v[entry->dir]);
	source_path__append(&path, entry->name);
	return strbuf__detach(&path);
}

static inline void advance(struct line_row *row, u64 bytes)
{
	row->addr += bytes;
	if (bytes)
		row->view = 0;
}

/* These two return whether the opcode adds a row. */
static inline bool run_extended(struct cursor *cur, struct line_row *row)
{
	u64 size = cursor__uleb(cur);
	struct cursor operands = *cur;
	u8 opcode;

	if (!size || !cursor__skip(cur, size))
		return false;
	opcode = cursor__uint(&operands, 1);
	if (opcode == DW_LNE_set_address && size <= 9) {
		row->addr = cursor__uint(&operands, size - 1);
		row->view = 0;
	}
	row->ends_sequence = opcode == DW_LNE_end_sequence;
	return row->ends_sequence;
}

static inline bool run_standard(const struct line_table *table, struct cursor *cur, u8 opcode,
				struct line_row *row)
{
	switch (opcode) {
	case 0:
		return run_extended(cur, row);
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		advance(row, cursor__uleb(cur) * table->min_insn_size);
		break;
	case DW_LNS_advance_line:
		row->line += cursor__leb(cur, true);
		break;
	case DW_LNS_set_file:
		row->file = cursor__uleb(cur);
		break;
	case DW_LNS_set_column:
		row->column = cursor__uleb(cur);
		break;
	case DW_LNS_negate_stmt:
		row->is_stmt = !row->is_stmt;
		break;
	case DW_LNS_const_add_pc:
		advance(row, (255 - table->opcode_base) / table->line_range * table->min_insn_size);
		break;
	case DW_LNS_fixed_advance_pc:
		/* By convention, this one keeps the view. */
		row->addr += cursor__uint(cur, 2);
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	default:
		for (u8 i = 0; i < table->operand_counts[opcode - 1]; i++)
			cursor__uleb(cur);
	}
	return false;
}

int line_row__compare_places(const void *a, const void *b)
{
	const struct line_row *x = a, *y = b;

	return compare(x->line, y->line) ?: compare(x->column, y->column);
}

bool line_table__may_use(const struct line_table *table, u64 file)
{
	const u8 switch_to[] = { DW_LNS_set_file, file < 0x80 ? file : file | 0x80 };

	return file == 1 || memmem(table->program.pos, table->program.end - table->program.pos,
				   switch_to, sizeof(switch_to));
}

bool line_table__rows(const struct line_table *table, const bool *wanted, struct line_rows *rows)
{
	const struct line_row first = { .file = 1, .line = 1, .is_stmt = table->default_is_stmt };
	struct cursor cur = table->program;
	struct line_row row = first;
	struct {
		u16 bytes;
		s16 lines;
	} special[256];

	for (unsigned int i = table->opcode_base; i < ARRAY_SIZE(special); i++) {
		special[i].bytes =
			(i - table->opcode_base) / table->line_range * table->min_insn_size;
		special[i].lines =
			table->line_base + (int)(i - table->opcode_base) % table->line_range;
	}
	while (cur.pos < cur.end) {
		u8 opcode = *cur.pos++;

		if (opcode >= table->opcode_base) {
			advance(&row, special[opcode].bytes);
			row.line += special[opcode].lines;
		} else if (!run_standard(table, &cur, opcode, &row)) {
			continue;
		}
		if (!wanted || (row.file < table->files.nr && wanted[row.file]))
			array__add(rows, row);
		row.view++;
		row.ends_prologue = false;
		if (row.ends_sequence)
			row = first;
	}
	return !cur.failed;
}
