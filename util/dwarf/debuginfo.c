// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/debuginfo.h"

#include "base/search.h"

#include <elfutils/libdwelf.h>

#include "arch/insn.h"
#include "base/log.h"
#include "symbol/debug-file.h"
#include "symbol/dynamic.h"
#include "symbol/symbol-name.h"

#define MAX_GAPS_TOLD 3
#define MAX_PATCH_AREA 128

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, header->sh_name) ?: "";
}

static void list_sections(struct debuginfo *info)
{
	Elf *elf = info->image.original;
	GElf_Ehdr file_header;
	GElf_Shdr header;

	info->is_relocatable = gelf_getehdr(elf, &file_header) && file_header.e_type == ET_REL;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));)
		if (gelf_getshdr(scn, &header) && (header.sh_flags & SHF_ALLOC) &&
		    !(header.sh_flags & SHF_TLS))
			array__add(&info->sections,
				   { info->is_relocatable ? DEBUGINFO_REL_ADDR(elf_ndxscn(scn), 0) :
							    header.sh_addr,
				     header.sh_size, section_name(elf, &header), scn });
}

static struct error *open_alt(struct debuginfo *info)
{
	struct dso *dso = info->source.dso;
	__cleanup(error__deletep) struct error *err = NULL;
	const void *id, *found_id;
	struct build_id wanted = { 0 };
	Elf_Data *data = NULL;
	struct cursor cur;
	const char *name;
	GElf_Shdr header;
	size_t id_len;

	for (Elf_Scn *scn = NULL; !data && (scn = elf_nextscn(info->image.original, scn));)
		if (gelf_getshdr(scn, &header) &&
		    streq(section_name(info->image.original, &header), ".gnu_debugaltlink"))
			data = elf_rawdata(scn, NULL);
	if (!data || !data->d_buf)
		return NULL;
	cur = (struct cursor){ data->d_buf, (const u8 *)data->d_buf + data->d_size, false };
	name = cursor__string(&cur);
	id = cur.pos;
	id_len = cur.end - cur.pos;
	wanted.size = min(id_len, sizeof(wanted.bytes));
	memcpy(wanted.bytes, id, wanted.size);
	info->alt_file = debug_file__find_alt(dso__dwarf_file(dso), name, &wanted, dso->root);
	if (!info->alt_file)
		return error__new(ENOENT, "its supplementary (dwz) file '%s' is missing", name);
	err = dwarf_image__open(&info->alt, info->alt_file, info->source.use);
	if (err)
		return error__new(EINVAL, "its supplementary (dwz) file '%s': %s", name,
				  err->message);
	if (dwelf_elf_gnu_build_id(info->alt.original, &found_id) != (ssize_t)id_len ||
	    memcmp(id, found_id, id_len) != 0)
		return error__new(EINVAL, "its supplementary (dwz) file '%s' is from another build",
				  name);
	dwarf_setalt(info->image.dwarf, info->alt.dwarf);
	info->image.raw.alt = &info->alt.raw;
	return NULL;
}

struct error *debuginfo__open(const struct debuginfo_source *source, struct debuginfo **out)
{
	__cleanup(debuginfo__deletep) struct debuginfo *info = xzalloc(sizeof(*info));
	const struct elf_file *file = dso__dwarf_file(source->dso);
	struct error *err;

	info->source = *source;
	info->path = file->path;
	info->code = source->dso->file->elf;
	info->image.links.files = (struct split_files){ .root = source->dso->root,
							.dwarf_fd = file->fd,
							.program = source->dso->file };
	err = dwarf_image__open(&info->image, file, source->use);
	if (!err && source->use == DWARF_FOR_NAMES)
		error__delete(open_alt(info));
	else if (!err)
		err = open_alt(info);
	if (!err && !info->image.raw.sections[RAW_INFO].size)
		err = error__new(ENODATA, "there is none");
	if (err)
		return error__wrap(err, "cannot read the DWARF of '%s'", file->path);
	list_sections(info);
	*out = take_ptr(info);
	return NULL;
}

struct debuginfo *debuginfo__open_types(char *bytes, size_t size)
{
	__cleanup(debuginfo__deletep) struct debuginfo *info = xzalloc(sizeof(*info));

	return dwarf_image__open_memory(&info->image, bytes, size) ? take_ptr(info) : NULL;
}

void debuginfo__delete(struct debuginfo *info)
{
	if (!info)
		return;
	array__for_each(memo, &info->memos) {
		memo->type->release(memo->data);
		free(memo->data);
	}
	array__release(&info->memos);
	array__release(&info->rows);
	array__release(&info->run_ends);
	line_table__release(&info->table);
	if (info->eh_frame)
		dwarf_cfi_end(info->eh_frame);
	strlist__release(&info->gaps);
	dwarf_index__release(&info->index);
	array__release(&info->sections);
	dwarf_image__release(&info->image);
	dwarf_image__release(&info->alt);
	elf_file__delete(info->alt_file);
	free(info);
}

void *debuginfo__memo(struct debuginfo *info, const struct memo_type *type)
{
	array__for_each(memo, &info->memos) {
		if (memo->type == type)
			return memo->data;
	}
	array__add(&info->memos, { type, xzalloc(type->size) });
	return info->memos.v[info->memos.nr - 1].data;
}

static char *describe_gaps(const struct debuginfo *info)
{
	STRBUF(text);

	for (size_t i = 0; i < min(info->gaps.nr, (size_t)MAX_GAPS_TOLD); i++)
		strbuf__add_item(&text, "; ", info->gaps.v[i]);
	if (info->gaps.nr > MAX_GAPS_TOLD)
		strbuf__addf(&text, "; and %zu more", info->gaps.nr - MAX_GAPS_TOLD);
	return strbuf__detach(&text);
}

const struct dwarf_index *debuginfo__index(struct debuginfo *info)
{
	__autoarray struct addr_ranges code = { 0 };
	__autofree char *gaps = NULL;
	GElf_Shdr header;

	if (info->index.blob.data)
		return &info->index;
	array__for_each(section, &info->sections)
		if (gelf_getshdr(section->scn, &header) && (header.sh_flags & SHF_EXECINSTR))
			array__add(&code, { section->start, section->start + section->size });
	dwarf_index__init(&info->index, &info->image, &code, &info->gaps);
	if (info->gaps.nr) {
		gaps = describe_gaps(info);
		pr_warning(
			"part of the DWARF of '%s' cannot be read, so inlined instances may be missed: %s",
			info->path, gaps);
	}
	return &info->index;
}

struct error *debuginfo__hint_gaps(struct debuginfo *info, struct error *err)
{
	__autofree char *gaps = describe_gaps(info);

	return info->gaps.nr ? error__hint(err, "the DWARF is incomplete: %s", gaps) : err;
}

bool debuginfo__unit_root(struct debuginfo *info, u32 unit, Dwarf_Die *root)
{
	const struct index_unit *indexed = &debuginfo__index(info)->units[unit];

	return dwarf_offdie(info->image.dwarf, indexed->offset + indexed->root, root);
}

bool debuginfo__full_unit(struct debuginfo *info, u32 unit, Dwarf_Die *root)
{
	return debuginfo__unit_root(info, unit, root) &&
	       (!debuginfo__index(info)->units[unit].is_skeleton ||
		dwarf_image__find_split(&info->image, root->cu, root));
}

void debuginfo__list_split_units(struct debuginfo *info, struct die_list *roots)
{
	const struct dwarf_index *index;
	bool wants_type_units = true;
	Dwarf_Die root;
	u8 type;

	/* Split units keep their addresses there. Most files need no index for this. */
	if (!info->image.raw.sections[RAW_ADDR].size)
		return;
	index = debuginfo__index(info);
	for (size_t unit = 0; unit < index->nr_units; unit++) {
		Dwarf_CU *cu = NULL;
		Dwarf *dwarf;

		if (!index->units[unit].is_skeleton || !debuginfo__full_unit(info, unit, &root))
			continue;
		array__add(roots, root);
		dwarf = dwarf_cu_getdwarf(root.cu);
		while (wants_type_units &&
		       !dwarf_get_units(dwarf, cu, &cu, NULL, &type, &root, NULL))
			if (root.addr && (type == DW_UT_type || type == DW_UT_split_type))
				array__add(roots, root);
		/* All the units of a package have the same type units. */
		wants_type_units = !info->image.links.files.package;
	}
}

bool debuginfo__die(struct debuginfo *info, u32 unit, u32 offset, Dwarf_Die *die)
{
	const struct index_unit *indexed = &debuginfo__index(info)->units[unit];
	Dwarf_Die root;

	if (!indexed->is_skeleton)
		return dwarf_offdie(info->image.dwarf, indexed->offset + offset, die);
	return debuginfo__full_unit(info, unit, &root) &&
	       dwarf_offdie(dwarf_cu_getdwarf(root.cu),
			    dwarf_dieoffset(&root) - dwarf_cuoffset(&root) + offset, die);
}

bool debuginfo__instance(struct debuginfo *info, const struct index_entry *entry,
			 struct instance *instance)
{
	instance->unit = entry->unit;
	return entry->function > INDEX_NO_CODE &&
	       debuginfo__die(info, entry->unit, entry->die, &instance->die) &&
	       debuginfo__die(info, entry->unit, entry->function, &instance->function);
}

Dwarf_Die instance__caller(struct instance *instance)
{
	__autoarray struct die_list path = { 0 };
	Dwarf_Die caller = instance->function;

	die__ancestors(&instance->function, &instance->die, &path);
	array__for_each(ancestor, &path) {
		if (dwarf_tag(ancestor) == DW_TAG_inlined_subroutine)
			caller = *ancestor;
	}
	return caller;
}

static bool find_function(struct debuginfo *info, u64 addr, struct instance *instance)
{
	const struct function_range *range = dwarf_index__function_at(debuginfo__index(info), addr);

	return range &&
	       debuginfo__instance(
		       info, &(struct index_entry){ range->unit, range->function, range->function },
		       instance);
}

/* The first instruction from ADDR on that does something, or else the first at LIMIT or past it. */
static u64 skip_padding(const struct debuginfo *info, u64 addr, u64 limit)
{
	struct insn_writes writes;
	struct insn insn;

	for (; addr < limit && debuginfo__decode_writes(info, addr, &insn, &writes);
	     addr += insn.size) {
		if (!insn.is_nop && (insn.flow != INSN_PLAIN || writes.regs || writes.nr_stores ||
				     writes.has_unknown_store))
			break;
	}
	return addr;
}

u64 debuginfo__called_addr(const struct debuginfo *info, u64 entry)
{
	for (u64 back = 0; back <= min(entry, (u64)MAX_PATCH_AREA); back++) {
		if (*debuginfo__symbol_at(info, entry - back))
			return skip_padding(info, entry - back, entry) == entry ? entry - back :
										  entry;
	}
	return entry;
}

bool debuginfo__function_at(struct debuginfo *info, u64 addr, struct instance *instance)
{
	u64 entry;

	if (find_function(info, addr, instance))
		return true;
	if (!find_function(info, skip_padding(info, addr, addr + MAX_PATCH_AREA), instance))
		return false;
	entry = debuginfo__entry_addr(info, &instance->function);
	return entry > addr && debuginfo__called_addr(info, entry) <= addr;
}

char *debuginfo__path(struct debuginfo *info, Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute attr;
	Dwarf_Word file;
	Dwarf_Die root;

	/*
	 * The file number belongs to the unit that holds the attribute, which may be the abstract
	 * origin's.
	 */
	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &attr), &file) ||
	    dwarf_cu_info(attr.cu, NULL, NULL, &root, NULL, NULL, NULL, NULL))
		return NULL;
	if (!line_table__load(&info->table,
			      dwarf_cu_getdwarf(attr.cu) == info->alt.dwarf ? &info->alt.raw :
									      &info->image.raw,
			      die__number(&root, DW_AT_stmt_list, RAW_NO_LINES)))
		return NULL;
	return line_table__path(&info->table, file, die__string(&root, DW_AT_comp_dir));
}

const struct line_table *debuginfo__line_table(struct debuginfo *info, u32 unit)
{
	u64 offset = debuginfo__index(info)->units[unit].line_offset;

	return line_table__load(&info->table, &info->image.raw, offset) ? &info->table : NULL;
}

char *debuginfo__unit_path(struct debuginfo *info, u32 unit, u64 file)
{
	const struct line_table *table = debuginfo__line_table(info, unit);
	const char *dir = NULL;
	Dwarf_Die root;

	if (!table)
		return NULL;
	if (!(table->dirs.nr && *table->dirs.v[0]) && debuginfo__unit_root(info, unit, &root))
		dir = die__string(&root, DW_AT_comp_dir);
	return line_table__path(table, file, dir);
}

static int compare_rows(const void *a, const void *b)
{
	const struct line_row *x = a, *y = b;

	return compare(x->addr, y->addr) ?: compare(x->view, y->view);
}

const struct line_rows *debuginfo__unit_rows(struct debuginfo *info, u32 unit)
{
	const struct line_rows *rows = &info->rows;
	const struct line_table *table;

	if (info->rows_unit == unit + 1)
		return rows;
	table = debuginfo__line_table(info, unit);
	info->rows.nr = info->run_ends.nr = 0;
	info->rows_unit = unit + 1;
	if (table)
		line_table__rows(table, NULL, &info->rows);
	for (size_t i = 1; i <= rows->nr; i++)
		if (i == rows->nr || rows->v[i].addr < rows->v[i - 1].addr)
			array__add(&info->run_ends, i);
	return rows;
}

static void add_rows_in(const struct line_row *first, const struct line_row *end,
			const struct addr_range *range, struct line_rows *rows)
{
	first += search__partition(first, end - first, row, row->addr < range->start);
	for (; first < end && first->addr < range->end; first++)
		if (!first->ends_sequence)
			array__add(rows, *first);
}

void debuginfo__rows(struct debuginfo *info, u32 unit, const struct addr_ranges *ranges,
		     struct line_rows *rows)
{
	debuginfo__unit_rows(info, unit);
	array__for_each(range, ranges) {
		array__for_each(end, &info->run_ends)
			add_rows_in(info->rows.v + (end > info->run_ends.v ? end[-1] : 0),
				    info->rows.v + *end, range, rows);
	}
	for (size_t i = 1; i < rows->nr; i++) {
		if (compare_rows(&rows->v[i - 1], &rows->v[i]) > 0) {
			array__sort(rows, compare_rows);
			break;
		}
	}
}

const struct loaded_section *debuginfo__section(const struct debuginfo *info, u64 addr)
{
	array__for_each(section, &info->sections)
		if (addr >= section->start && addr - section->start < section->size)
			return section;
	return NULL;
}

const u8 *debuginfo__code(const struct debuginfo *info, u64 addr, size_t *size)
{
	const struct loaded_section *section = debuginfo__section(info, addr);
	Elf_Data *data = section ? elf_rawdata(section->scn, NULL) : NULL;
	Elf *code = info->code;
	GElf_Shdr header;

	if (!section)
		return NULL;
	/* A separate debug file has only the section's header. */
	for (Elf_Scn *scn = NULL; code && !(data && data->d_buf) && (scn = elf_nextscn(code, scn));)
		if (gelf_getshdr(scn, &header) && streq(section_name(code, &header), section->name))
			data = elf_rawdata(scn, NULL);
	if (!data || !data->d_buf || data->d_size != section->size)
		return NULL;
	*size = section->size - (addr - section->start);
	return (const u8 *)data->d_buf + (addr - section->start);
}

const char *debuginfo__symbol_at(const struct debuginfo *info, u64 addr)
{
	const struct debuginfo_source *source = &info->source;

	return (source->symbol_at ? source->symbol_at(source->ctx, addr) : NULL) ?: "";
}

const char *debuginfo__symbol_of(const struct debuginfo *info, u64 entry)
{
	return debuginfo__symbol_at(info, debuginfo__called_addr(info, entry));
}

bool debuginfo__is_piece(const struct debuginfo *info, u64 addr)
{
	return symbol_name__clone_kind(debuginfo__symbol_at(info, addr), NULL) == CLONE_COLD;
}

u64 debuginfo__entry_addr(const struct debuginfo *info, Dwarf_Die *function)
{
	__autoarray struct addr_ranges ranges = { 0 };
	u64 entry = die__entry_addr(function);

	if (dwarf_tag(function) != DW_TAG_subprogram || !dwarf_hasattr(function, DW_AT_ranges) ||
	    !debuginfo__is_piece(info, entry))
		return entry;
	/* clang lists the sections of a split function in no particular order. */
	die__ranges(function, &ranges);
	array__for_each(range, &ranges) {
		if (*debuginfo__symbol_at(info, range->start) &&
		    !debuginfo__is_piece(info, range->start))
			return range->start;
	}
	return entry;
}

struct insn_walk debuginfo__walk(const struct debuginfo *info, u64 addr, u64 size)
{
	struct insn_walk walk = { .code.addr = addr };

	walk.code.bytes = debuginfo__code(info, addr, &walk.code.size);
	walk.code.size = min(walk.code.size, (size_t)size);
	return walk;
}

bool debuginfo__decode(const struct debuginfo *info, u64 addr, struct insn *insn)
{
	size_t size;
	const u8 *code = debuginfo__code(info, addr, &size);

	return code && arch__decode_insn(code, size, addr, insn);
}

bool debuginfo__decode_writes(const struct debuginfo *info, u64 addr, struct insn *insn,
			      struct insn_writes *writes)
{
	size_t size;
	const u8 *code = debuginfo__code(info, addr, &size);

	if (!code || !arch__decode_insn(code, size, addr, insn))
		return false;
	arch__insn_writes(code, size, writes);
	return true;
}

const char *debuginfo__callee_of(const struct debuginfo *info, struct insn insn)
{
	if (insn.flow != INSN_CALL && insn.flow != INSN_JUMP)
		return "";
	if (insn.target) {
		struct code_span stub = { .addr = insn.target };

		if (*debuginfo__symbol_at(info, stub.addr))
			return debuginfo__symbol_at(info, stub.addr);
		stub.bytes = debuginfo__code(info, stub.addr, &stub.size);
		insn.reads_addr = code_span__plt_slot(stub);
	}
	if (!insn.reads_addr)
		return "";
	return dynamic__slot_name(info->source.dso->file, insn.reads_addr) ?: "";
}

const char *debuginfo__callee(const struct debuginfo *info, u64 addr)
{
	struct insn insn;

	return debuginfo__decode(info, addr, &insn) ? debuginfo__callee_of(info, insn) : "";
}

Dwarf_Frame *debuginfo__frame_at(struct debuginfo *info, u64 pc)
{
	Dwarf_Frame *found;

	if (!info->has_eh_frame && info->code && !info->is_relocatable)
		info->eh_frame = dwarf_getcfi_elf(info->code);
	info->has_eh_frame = true;
	if (dwarf_cfi_addrframe(info->eh_frame, pc, &found) &&
	    dwarf_cfi_addrframe(dwarf_getcfi(info->image.dwarf), pc, &found))
		return NULL;
	return found;
}

bool cfa_rule__of_frame(Dwarf_Frame *found, struct cfa_rule *rule)
{
	Dwarf_Op *ops;
	size_t nr;

	if (dwarf_frame_cfa(found, &ops, &nr) || !nr || nr > 2 ||
	    (nr == 2 && ops[1].atom != DW_OP_deref))
		return false;
	if (ops->atom == DW_OP_bregx)
		*rule = (struct cfa_rule){ ops->number, ops->number2, nr == 2, 0 };
	else if (dwarf_op__base_register(ops) >= 0)
		*rule = (struct cfa_rule){ dwarf_op__base_register(ops), ops->number, nr == 2, 0 };
	else
		return false;
	return dwarf_frame_info(found, NULL, &rule->end, NULL) >= 0;
}

bool debuginfo__cfa_rule(struct debuginfo *info, u64 pc, struct cfa_rule *rule)
{
	__autofree Dwarf_Frame *found = debuginfo__frame_at(info, pc);

	return found && cfa_rule__of_frame(found, rule);
}
