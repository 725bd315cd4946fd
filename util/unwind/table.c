// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/table.h"

#include <dwarf.h>
#include <gelf.h>

#include "arch/arch.h"
#include "arch/unwind-gaps.h"
#include "base/text.h"
#include "unwind/cfi.h"

#define RULE_OF_KIND(k) ((struct unwind_rule){ .kind = (k) })

/* A section of code that linkers write, often without call frame information. */
struct stub {
	u64 start, end;
	enum stub_kind kind;
};

DEFINE_ARRAY(unwind_rows, struct unwind_row);

struct table_builder {
	struct unwind_table *table;
	Elf *elf;
	u64 entry;
	ARRAY(struct stub) stubs;
	u64 code_start, code_end; /* a segment of code may have data before and after these */
	GElf_Phdr segment;        /* the one being covered */
	size_t nr_rows;
};

static struct unwind_node *add_node(struct unwind_table *table)
{
	struct unwind_node *node = array__push(&table->nodes);

	memset(node->start, 0xff, sizeof(node->start));
	return node;
}

/* A row at the place of the last one replaces it. */
static void add_row_at(struct table_builder *b, u64 file_off, struct unwind_rule rule)
{
	struct unwind_node *node;
	size_t row;

	if (file_off >= UNWIND_NO_ROW)
		return;
	if (b->nr_rows) {
		node = &b->table->nodes.v[(b->nr_rows - 1) / UNWIND_NODE_ROWS];
		row = (b->nr_rows - 1) % UNWIND_NODE_ROWS;
		if (file_off == node->start[row])
			node->rule[row] = rule;
		if (file_off <= node->start[row] || !memcmp(&node->rule[row], &rule, sizeof(rule)))
			return;
	}
	row = b->nr_rows % UNWIND_NODE_ROWS;
	node = row ? &b->table->nodes.v[b->nr_rows / UNWIND_NODE_ROWS] : add_node(b->table);
	node->start[row] = file_off;
	node->rule[row] = rule;
	b->nr_rows++;
}

static void add_row(u64 elf_vaddr, struct unwind_rule rule, void *arg)
{
	struct table_builder *b = arg;

	add_row_at(b, elf_vaddr - b->segment.p_vaddr + b->segment.p_offset, rule);
}

static void add_bound(struct table_builder *b, u64 elf_vaddr)
{
	u64 file_off = elf_vaddr - b->segment.p_vaddr + b->segment.p_offset;
	size_t nr = b->table->bounds.offsets.nr;

	if (file_off < UNWIND_NO_ROW && (!nr || file_off > b->table->bounds.offsets.v[nr - 1]))
		array__add(&b->table->bounds.offsets, file_off);
}

static const u8 *read_code(u64 start, u64 size, void *arg)
{
	const struct table_builder *b = arg;
	u64 file_off = start - b->segment.p_vaddr + b->segment.p_offset;
	size_t file_size = 0;
	const char *image = elf_rawfile(b->elf, &file_size);

	return image && file_off <= file_size && size <= file_size - file_off ?
		       (const u8 *)image + file_off :
		       NULL;
}

/* Code between functions, other than stubs. */
static void cover_plain_gap(const struct gap_cover *cover, u64 start, u64 end)
{
	const struct table_builder *b = cover->arg;

	if (start >= end)
		return;
	add_row(start, RULE_OF_KIND(UNWIND_NO_RULE), cover->arg);
	start = max(start, b->code_start);
	if (start < min(end, b->code_end))
		arch__cover_gap(cover, start, min(end, b->code_end));
	if (b->code_end > start && b->code_end < end)
		add_row(b->code_end, RULE_OF_KIND(UNWIND_NO_RULE), cover->arg);
}

static void cover_gap(struct table_builder *b, u64 start, u64 end)
{
	const struct gap_cover cover = { read_code, add_row, b };

	array__for_each(stub, &b->stubs) {
		if (stub->start < start || stub->end > end)
			continue;
		cover_plain_gap(&cover, start, stub->start);
		arch__cover_stubs(&cover, stub->kind, stub->start, stub->end);
		start = stub->end;
	}
	if (b->entry >= start && b->entry < end) {
		cover_plain_gap(&cover, start, b->entry);
		start = arch__cover_entry(&cover, b->entry, end);
	}
	cover_plain_gap(&cover, start, end);
}

/* Rows that change no rule are left out. */
static void list_row(u64 elf_vaddr, struct unwind_rule rule, void *arg)
{
	struct unwind_rows *rows = arg;

	if (!rows->nr || memcmp(&rows->v[rows->nr - 1].rule, &rule, sizeof(rule)) != 0)
		array__add(rows, (struct unwind_row){ elf_vaddr, rule });
}

static void cover_function(struct table_builder *b, const struct unwind_rows *rows, u64 end,
			   bool precedes_root)
{
	const struct function_rows function = { rows->v, rows->nr, end, precedes_root };
	const struct gap_cover cover = { read_code, add_row, b };

	if (!rows->nr || arch__cover_function(&cover, &function))
		return;
	array__for_each(row, rows)
		add_row(row->start, row->rule, b);
}

static void cover_segment(struct table_builder *b, const struct cfi_functions *functions)
{
	u64 done = b->segment.p_vaddr, end = done + b->segment.p_filesz;
	/* A function's rows are added once those of the next are known. */
	__autoarray struct unwind_rows last = { 0 }, next = { 0 };

	add_bound(b, done);
	array__for_each(function, functions) {
		if (function->start < done || function->end > end)
			continue;
		next.nr = 0;
		cfi_function__for_each_row(function, list_row, &next);
		cover_function(b, &last, done, next.v[0].rule.kind == UNWIND_ROOT);
		last.nr = 0;
		array__for_each(row, &next)
			array__add(&last, *row);
		cover_gap(b, done, function->start);
		add_bound(b, function->start);
		add_bound(b, function->end);
		done = function->end;
	}
	cover_function(b, &last, done, false);
	cover_gap(b, done, end);
	add_row(end, RULE_OF_KIND(UNWIND_NO_RULE), b);
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    streq(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return section;
	}
	return NULL;
}

static bool open_section(struct cfi_section *cfi, Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(elf, name, &header);

	if (!section || ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
		return false;
	cfi->data = elf_getdata(section, NULL);
	cfi->elf_vaddr = header.sh_addr;
	return cfi->data != NULL;
}

/* Without section headers, .eh_frame_hdr says where .eh_frame starts, and a zero ends it. */
static void open_eh_frame_by_segment(struct cfi_section *cfi, Elf *elf)
{
	GElf_Phdr segment;
	u64 start = 0;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		Elf_Data *data;
		s32 distance;

		if (segment.p_type != PT_GNU_EH_FRAME)
			continue;
		data = elf_getdata_rawchunk(elf, (s64)segment.p_offset, 8, ELF_T_BYTE);
		if (!data || ((u8 *)data->d_buf)[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
			return;
		memcpy(&distance, (u8 *)data->d_buf + 4, sizeof(distance));
		start = segment.p_vaddr + 4 + distance;
	}
	for (int i = 0; start && gelf_getphdr(elf, i, &segment); i++) {
		u64 skip = start - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || skip >= segment.p_filesz)
			continue;
		cfi->data = elf_getdata_rawchunk(elf, (s64)(segment.p_offset + skip),
						 segment.p_filesz - skip, ELF_T_BYTE);
		cfi->elf_vaddr = start;
	}
}

static int compare_stubs(const void *a, const void *b)
{
	return compare(((const struct stub *)a)->start, ((const struct stub *)b)->start);
}

static void find_stubs(struct table_builder *b)
{
	static const struct {
		const char *name;
		enum stub_kind kind;
	} known[] = {
		{ ".init", STUB_INIT },     { ".fini", STUB_INIT },     { ".plt", STUB_LAZY_PLT },
		{ ".plt.got", STUB_JUMPS }, { ".plt.sec", STUB_JUMPS }, { ".iplt", STUB_JUMPS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		GElf_Shdr header;

		if (find_section(b->elf, known[i].name, &header) &&
		    header.sh_addr + header.sh_size > header.sh_addr)
			array__add(&b->stubs,
				   (struct stub){ header.sh_addr, header.sh_addr + header.sh_size,
						  known[i].kind });
	}
	array__sort(&b->stubs, compare_stubs);
}

/* Without section headers, all of a segment may be code. */
static void find_code_bounds(struct table_builder *b)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	b->code_start = UINT64_MAX;
	while ((section = elf_nextscn(b->elf, section))) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		b->code_start = min(b->code_start, (u64)header.sh_addr);
		b->code_end = max(b->code_end, (u64)(header.sh_addr + header.sh_size));
	}
	if (!b->code_end) {
		b->code_start = 0;
		b->code_end = UINT64_MAX;
	}
}

static int compare_functions(const void *left, const void *right)
{
	const struct cfi_function *a = left, *b = right;

	return compare(a->start, b->start) ?:
		       compare(b->section->is_eh_frame, a->section->is_eh_frame);
}

/* Puts levels of nodes above the leaves until one node is left. */
static void add_index(struct unwind_table *table)
{
	size_t first = 0;

	table->nr_leaves = table->nodes.nr;
	for (table->depth = 1; table->nodes.nr - first > 1; table->depth++) {
		size_t end = table->nodes.nr;

		for (size_t child = first; child < end; child++) {
			size_t row = (child - first) % UNWIND_NODE_ROWS;
			struct unwind_node *node =
				row ? &table->nodes.v[table->nodes.nr - 1] : add_node(table);

			node->start[row] = table->nodes.v[child].start[0];
			node->rule[row].offset = (s32)child;
		}
		first = end;
	}
}

void unwind_table__build(struct unwind_table *table, Elf *elf, Elf *debug)
{
	struct cfi_section eh_frame = { .is_eh_frame = true }, debug_frame = { 0 };
	__autoarray struct cfi_functions functions = { 0 };
	struct table_builder b = { .table = table, .elf = elf };
	GElf_Ehdr header;

	*table = (struct unwind_table){ 0 };
	if (!gelf_getehdr(elf, &header) || header.e_machine != ARCH_ELF_MACHINE ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	b.entry = header.e_entry;
	find_stubs(&b);
	find_code_bounds(&b);
	if (!open_section(&eh_frame, elf, ".eh_frame"))
		open_eh_frame_by_segment(&eh_frame, elf);
	if (!open_section(&debug_frame, elf, ".debug_frame"))
		open_section(&debug_frame, debug, ".debug_frame");
	cfi_section__list(&eh_frame, &functions);
	cfi_section__list(&debug_frame, &functions);
	array__sort(&functions, compare_functions);

	add_row_at(&b, 0, RULE_OF_KIND(UNWIND_NO_RULE));
	for (int i = 0; gelf_getphdr(elf, i, &b.segment); i++) {
		if (b.segment.p_type == PT_LOAD && (b.segment.p_flags & PF_X))
			cover_segment(&b, &functions);
	}
	add_index(table);
	cfi_section__release(&eh_frame);
	cfi_section__release(&debug_frame);
	array__release(&b.stubs);
}

void unwind_table__release(struct unwind_table *table)
{
	array__release(&table->nodes);
	array__release(&table->bounds.offsets);
	table->depth = 0;
}

struct unwind_rule unwind_table__find(const struct unwind_table *table, u32 file_off)
{
	struct unwind_rule rule = { .offset = table->depth ? (s32)table->nodes.nr - 1 : 0 };

	for (unsigned int level = 0; level < table->depth; level++) {
		const struct unwind_node *node = &table->nodes.v[rule.offset];

		rule = node->rule[unwind_node__search(node, min(file_off, UNWIND_NO_ROW - 1))];
	}
	return rule;
}
