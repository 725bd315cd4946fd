/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_LINES_H
#define PERF_BPF_DWARF_LINES_H

/*
 * Line tables. libdw decodes, sorts and keeps a whole table to give the name of one file, and has
 * no view numbers; here the files and the rows are read apart.
 *
 * A view tells apart the points of the source that share one address, counting from 0.
 */

#include "base/cursor.h"
#include "dwarf/raw.h"

struct line_file {
	const char *name;
	u64 dir;
};

/* A zeroed one can be loaded, and a loaded one can be loaded again. */
struct line_table {
	const struct raw_file *file; /* NULL unless it is loaded */
	u64 offset;
	ARRAY(const char *) dirs;
	ARRAY(struct line_file) files; /* by the numbers that rows and DIEs use */

	struct cursor program;
	const u8 *operand_counts;
	u8 min_insn_size, line_range, opcode_base;
	s8 line_base;
	bool default_is_stmt;
};

bool line_table__load(struct line_table *table, const struct raw_file *file, u64 offset);
void line_table__release(struct line_table *table);
/* The file's path, without "." and "..". NULL if there is no such file; else to be freed. */
char *line_table__path(const struct line_table *table, u64 file, const char *compile_dir);

/* Past every view of an address: the instruction there is about to run. */
#define LAST_VIEW UINT32_MAX

struct line_row {
	u64 addr;
	u32 file, line, column, view;
	bool is_stmt, ends_prologue, ends_sequence;
};

/* Whether two rows have one source position. False if either is NULL. */
static inline bool line_row__same_place(const struct line_row *a, const struct line_row *b)
{
	return a && b && a->line == b->line && a->column == b->column && a->file == b->file;
}

/* Orders two rows of one file by line and column. */
int line_row__compare_places(const void *a, const void *b);

DEFINE_ARRAY(line_rows, struct line_row);

/* A quick look at the bytes: false only if no row is of that file. */
bool line_table__may_use(const struct line_table *table, u64 file);
/* Appends the rows in the order of the table; with WANTED, only those whose file it marks. */
bool line_table__rows(const struct line_table *table, const bool *wanted, struct line_rows *rows);

#endif
