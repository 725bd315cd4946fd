// SPDX-License-Identifier: GPL-2.0-only
/* Programs, libraries and their debug information. */
#include "arch/emulated.h"
#include "arch/insn.h"
#include "arch/jumps.h"
#include "arch/other-abi.h"
#include "arch/prologue.h"
#include "arch/tls.h"
#include "arch/writes.h"
#include "base/decompress.h"
#include "dwarf/inlines.h"
#include "dwarf/names.h"
#include "fuzz.h"
#include "operand.h"
#include "symbol/demangle.h"
#include "symbol/dynamic.h"
#include "symbol/sdt.h"
#include "unwind/table.h"

#define MAX_SYMBOLS_TRIED 32

/* From the heap, where the sanitizer knows its end. */
static struct dso *open_dso(const char *data, size_t size)
{
	struct elf_file *file;

	if (!succeeds(elf_file__from_memory(xmemdup(data, size), size, "/none/input", &file)))
		return NULL;
	return dso__new(file, NULL);
}

FUZZ_TARGET(elf, FUZZ_ELF)
{
	__cleanup(dso__deletep) struct dso *dso = open_dso(data, size);
	__autoarray struct sdt_notes notes = { 0 };
	struct symtab *symtab;
	u64 slot, offset;
	STRLIST(needed);

	if (!dso)
		return;
	symtab = dso__symtab(dso);
	symtab__sort(symtab);
	array__for_each(symbol, &symtab->symbols) {
		size_t code_size = 0;
		const u8 *code = elf_file__code(dso->file, symbol->addr, &code_size);

		fuzz__touch_text(symbol->name);
		fuzz__touch_text(symbol->version);
		fuzz__touch_text(symbol->source);
		if (symbol - symtab->symbols.v >= MAX_SYMBOLS_TRIED)
			continue;
		if (code)
			fuzz__touch(code + code_size - 1, 1);
		symtab__function_at(symtab, symbol->addr + 1);
		if (dynamic__variable_slot(dso->file, symbol->addr, &slot, &offset)) {
			dynamic__slot_target(dso->file, slot);
			fuzz__touch_text(dynamic__slot_name(dso->file, slot));
		}
	}
	dynamic__list_needed(dso->file, &needed);
	dynamic__imports(dso->file, "outside");
	succeeds(sdt_notes__read(dso->file, &notes));
	array__for_each(note, &notes)
		fuzz__touch_text(note->args);
}

FUZZ_TARGET(unwind, FUZZ_ELF)
{
	__cleanup(unwind_table__release) struct unwind_table table = { 0 };
	__cleanup(dso__deletep) struct dso *dso = open_dso(data, size);

	if (!dso)
		return;
	unwind_table__build(&table, dso->file->elf, NULL);
	array__for_each(bound, &table.bounds.offsets) {
		unwind_table__find(&table, *bound);
		REQUIRE(function_bounds__start(&table.bounds, *bound) <= *bound);
	}
	unwind_table__find(&table, UINT32_MAX);
}

FUZZ_TARGET(inlines, FUZZ_ELF)
{
	__cleanup(dso__deletep) struct dso *dso = open_dso(data, size);
	struct inlines *inlines = dso ? inlines__open(dso) : NULL;
	size_t nr_tried = 0;
	STRLIST(names);

	if (!inlines)
		return;
	array__for_each(symbol, &dso__symtab(dso)->symbols) {
		for (u64 at = 0; at < symbol->size && nr_tried < 256; at += 8, nr_tried++)
			inlines__find(inlines, symbol->addr + at, &names);
	}
	inlines__delete(inlines);
}

FUZZ_TARGET(code, FUZZ_BYTES)
{
	__cleanup(prologue__release) struct prologue prologue = { 0 };
	const u8 *code = (const u8 *)data;
	const struct code_span span = { code, size, 0x1000 };
	u8 bits[32] = { 0 };
	struct insn_writes writes;
	struct lead_in lead_in;
	struct jump jump;
	struct insn insn;

	arch__replay_prologue(code, size, &prologue);
	prologue__stack_origin(&prologue, -8);
	REQUIRE(arch__go_stack_check_size(code, size) <= size);
	for (size_t at = 0; at < size && arch__decode_insn(code + at, size - at, at, &insn);
	     at += insn.size) {
		REQUIRE(insn.size && insn.size <= size - at);
		arch__insn_writes(code + at, size - at, &writes);
		arch__stores_outside_stack(code + at, size - at);
	}
	arch__may_jump_to(code, size, 0, size / 2);
	arch__guess_other_abi(code, size);
	arch__decode_tls_getter(span, &(struct tls_place){ 0 });
	REQUIRE(arch__find_offset_in_page(span, span.addr + size / 2, 0) <= UINT16_MAX);
	arch__is_emulated(code, size);
	if (arch__find_lead_in(span, &lead_in))
		REQUIRE(lead_in.size < size && lead_in.nr_loads <= LEAD_IN_MAX_LOADS);
	arch__mark_far_targets(span, size % 2,
			       &(struct addr_marks){ bits, span.addr, 8 * sizeof(bits) });
	if (size)
		arch__may_hop_into(span, span.addr + size / 2, span.addr + size - 1);
	for (size_t at = 0; at < size && arch__decode_jump(span, at, &jump); at += jump.size)
		REQUIRE(jump.size && jump.size <= size - at);
}

FUZZ_TARGET(operand, FUZZ_TEXT)
{
	fuzz__parse_operand(data);
}

/* What was typed, a newline, and a symbol. */
FUZZ_TARGET(names, FUZZ_TEXT)
{
	const char *symbol = strchr(data, '\n') ? strchr(data, '\n') + 1 : data;
	__autofree char *typed = xstrndup(data, strcspn(data, "\n"));
	__autofree char *full = demangle(symbol, true) ?: xstrdup(symbol);

	source_name__match(typed, full);
	source_name__is_glob(typed);
	free(source_name__last(full));
	REQUIRE(source_name__len(full) <= strlen(full));
}

FUZZ_TARGET(packed, FUZZ_BYTES)
{
	const size_t limit = 1 << 20;
	STRBUF(plain);

	if (succeeds(decompress(data, size, limit, &plain)))
		REQUIRE(plain.len <= limit);
}
