// SPDX-License-Identifier: GPL-2.0-only
#include "unwind/table.h"

#include <dwarf.h>
#include <gelf.h>

#include "base/search.h"
#include "base/text.h"
#include "unwind/cfi.h"

/* The most that the C runtime's own functions take, with their padding. */
#define MAX_RUNTIME_GAP 512
#define PLT_ENTRY_SIZE 16

#define RULE_AT_SP(bytes) ((struct unwind_rule){ bytes, UNWIND_OFFSET, UNWIND_SP, 0, 0 })
#define RULE_OF_KIND(k) ((struct unwind_rule){ .kind = (k) })

enum stub_kind {
	STUB_INIT,
	STUB_LAZY_PLT,
	STUB_JUMPS
};

/* A section of code that linkers write, often without call frame information. */
struct stub {
	u64 start, end;
	enum stub_kind kind;
};

struct builder {
	struct unwind_table *table;
	Elf *elf;
	u64 entry;
	ARRAY(struct stub) stubs;
	GElf_Phdr segment; /* the one being covered */
	size_t nr_rows;
};

static struct unwind_node *add_node(struct unwind_table *table)
{
	struct unwind_node *node = array__push(&table->nodes);

	memset(node->start, 0xff, sizeof(node->start));
	return node;
}

/* A row at the place of the last one replaces it. */
static void add_row_at(struct builder *b, u64 file_off, struct unwind_rule rule)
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
	struct builder *b = arg;

	add_row_at(b, elf_vaddr - b->segment.p_vaddr + b->segment.p_offset, rule);
}

static void add_bound(struct builder *b, u64 elf_vaddr)
{
	u64 file_off = elf_vaddr - b->segment.p_vaddr + b->segment.p_offset;
	size_t nr = b->table->bounds.nr;

	if (file_off < UNWIND_NO_ROW && (!nr || file_off > b->table->bounds.v[nr - 1]))
		array__add(&b->table->bounds, file_off);
}

static const u8 *read_code(const struct builder *b, u64 start, u64 size)
{
	u64 file_off = start - b->segment.p_vaddr + b->segment.p_offset;
	Elf_Data *data = elf_getdata_rawchunk(b->elf, (s64)file_off, size, ELF_T_BYTE);

	return data ? data->d_buf : NULL;
}

static void cover_stub(struct builder *b, const struct stub *stub)
{
	static const u8 sub_8_sp[] = { 0x48, 0x83, 0xec, 0x08 };
	u64 size = stub->end - stub->start;
	const u8 *code = size >= 8 ? read_code(b, stub->start, size) : NULL, *sub;

	if (!code)
		return;
	if (stub->kind == STUB_JUMPS) {
		add_row(stub->start, RULE_AT_SP(8), b);
	} else if (stub->kind == STUB_INIT) {
		sub = memmem(code, 8, sub_8_sp, sizeof(sub_8_sp));
		if (!sub)
			return;
		add_row(stub->start, RULE_AT_SP(8), b);
		add_row(stub->start + (sub - code) + sizeof(sub_8_sp), RULE_AT_SP(16), b);
		add_row(stub->end - 1, RULE_AT_SP(8), b);
	} else if (code[0] == 0xff && code[1] == 0x35 && size > PLT_ENTRY_SIZE) {
		/* The header pushes once more. An entry pushes after its jump, or after endbr64. */
		s32 pushed_at = code[PLT_ENTRY_SIZE] == 0xf3 ? 9 : 11;

		add_row(stub->start, RULE_AT_SP(16), b);
		add_row(stub->start + 6, RULE_AT_SP(24), b);
		add_row(stub->start + PLT_ENTRY_SIZE,
			(struct unwind_rule){ pushed_at, UNWIND_PLT, UNWIND_SP, 0, 0 }, b);
	}
	add_row(stub->end, RULE_OF_KIND(UNWIND_NO_RULE), b);
}

/*
 * gcc's crtbegin.o has four functions without call frame information. Three keep nothing on the
 * stack. __do_global_dtors_aux(), known by how it tests its flag, has a frame pointer.
 */
static void cover_crtbegin(struct builder *b, u64 start, const u8 *code, size_t size)
{
	static const u8 pop_and_return[] = { 0x5d, 0xc3 };
	const size_t before = 0x70, after = 0x50, push_end = 10;

	for (size_t at = 0; at + push_end <= size; at++) {
		const u8 *test = code + at, *pop;

		if (test[0] != 0x80 || test[1] != 0x3d || test[6] != 0 || test[7] != 0x75 ||
		    test[9] != 0x55)
			continue;
		pop = memmem(test + push_end, size - at - push_end, pop_and_return, 2);
		if (!pop)
			return;
		add_row(start + at - min(at, before + 4), RULE_AT_SP(8), b);
		add_row(start + at + push_end,
			(struct unwind_rule){ 16, UNWIND_OFFSET, UNWIND_SP, 2, 0 }, b);
		add_row(start + (pop - code) + 1, RULE_AT_SP(8), b);
		add_row(start + min(at + after, size), RULE_OF_KIND(UNWIND_NO_RULE), b);
		return;
	}
}

/* Returns the end of the code that a process starts in, or the entry point if that is unknown. */
static u64 cover_entry(struct builder *b, u64 gap_end)
{
	static const u8 clear_bp[] = { 0x31, 0xed };
	const u64 shortest = 24, longest = MAX_RUNTIME_GAP / 4;
	const u8 *code, *halt;
	u64 end = gap_end;

	if (gap_end - b->entry > longest) {
		code = read_code(b, b->entry, longest / 2);
		if (!code || !memmem(code, 8, clear_bp, sizeof(clear_bp)))
			return b->entry;
		halt = memchr(code + shortest, 0xf4, longest / 2 - shortest);
		end = b->entry + (halt ? (u64)(halt - code) + 1 : shortest);
	}
	add_row(b->entry, RULE_OF_KIND(UNWIND_ROOT), b);
	return end;
}

/* Code between functions, other than stubs. */
static void cover_plain_gap(struct builder *b, u64 start, u64 end)
{
	/* glibc ends the information for clone() early: syscall; test %rax,%rax; jl; je; ret. */
	static const u8 clone_call[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0 };
	u64 size = end - start;
	const u8 *code;

	if (start >= end)
		return;
	add_row(start, RULE_OF_KIND(UNWIND_NO_RULE), b);
	/* Most gaps are only padding. */
	if (size > MAX_RUNTIME_GAP || size < sizeof(clone_call) || (size < 16 && end % 16 == 0))
		return;
	code = read_code(b, start, size);
	if (code && size < 16 && !memcmp(code, clone_call, sizeof(clone_call)))
		add_row(start, (struct unwind_rule){ 0, UNWIND_CLONE, UNWIND_AX, 0, 0 }, b);
	else if (code)
		cover_crtbegin(b, start, code, size);
}

static void cover_gap(struct builder *b, u64 start, u64 end)
{
	array__for_each(stub, &b->stubs) {
		if (stub->start < start || stub->end > end)
			continue;
		cover_plain_gap(b, start, stub->start);
		cover_stub(b, stub);
		start = stub->end;
	}
	if (b->entry >= start && b->entry < end) {
		cover_plain_gap(b, start, b->entry);
		start = cover_entry(b, end);
	}
	cover_plain_gap(b, start, end);
}

static void cover_segment(struct builder *b, const struct cfi_functions *functions)
{
	u64 done = b->segment.p_vaddr, end = done + b->segment.p_filesz;

	add_bound(b, done);
	array__for_each(function, functions) {
		if (function->start < done || function->end > end)
			continue;
		cover_gap(b, done, function->start);
		cfi_function__for_each_row(function, add_row, b);
		add_bound(b, function->start);
		add_bound(b, function->end);
		done = function->end;
	}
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

static void find_stubs(struct builder *b)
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
	struct builder b = { .table = table, .elf = elf };
	GElf_Ehdr header;

	*table = (struct unwind_table){ 0 };
	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	b.entry = header.e_entry;
	find_stubs(&b);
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
	array__release(&table->bounds);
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

u32 unwind_table__function_start(const struct unwind_table *table, u32 file_off)
{
	size_t low = array__partition(&table->bounds, bound, *bound <= file_off);

	return low ? table->bounds.v[low - 1] : file_off;
}
