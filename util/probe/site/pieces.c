// SPDX-License-Identifier: GPL-2.0-only
#include "probe/site/pieces.h"

#include <dwarf.h>

#include "arch/abi.h"
#include "arch/arch.h"
#include "arch/hazards.h"
#include "arch/jumps.h"
#include "arch/regs.h"
#include "probe/binary/find-symbol.h"
#include "probe/site/binary-site.h"
#include "probe/site/wrappers.h"
#include "symbol/dynamic.h"
#include "symbol/eh-frame.h"

#define MAX_GUESSED_SIZE 4096
#define MAX_GUESSED_ENTRIES 256
#define MAX_LITERALS 4096
/* A function's literals may follow its end, after some padding. */
#define MAX_POOL_DISTANCE 256

/* What a PLT stub or a GOT slot at ADDR leads to. */
struct got_slot {
	u64 addr, target;
	const char *name;
	UT_hash_handle hh;
};

/* The instructions since the last jump, call or return. */
struct block {
	size_t start;
	bool has_raised_sp;
};

bool binary__is_in_plt(const struct binary *binary, u64 addr)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	GElf_Shdr shdr;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (elf_file__section(binary->dso->file, names[i], &shdr) &&
		    addr - shdr.sh_addr < shdr.sh_size)
			return true;
	}
	return false;
}

bool pieces__has_frame_at(struct pieces *pieces, u64 addr)
{
	__autofree Dwarf_Frame *frame = binary__eh_frame_at(pieces->binary, addr);
	Dwarf_Op *ops;
	size_t nr;

	if (!frame || dwarf_frame_cfa(frame, &ops, &nr) || !nr)
		return false;
	return nr > 1 || ops->atom != DW_OP_bregx || ops->number != arch__sp_reg() ||
	       ops->number2 != arch__entry_cfa_offset();
}

static void fill_slot(const struct binary *binary, struct insn insn, struct got_slot *slot)
{
	const struct elf_file *file = binary->dso->file;
	const struct symbol *symbol;
	u64 addr;

	if (insn.target && !binary__is_in_plt(binary, insn.target)) {
		slot->target = insn.target;
		return;
	}
	addr = wrappers__slot_of_jump(binary, insn);
	slot->name = addr ? dynamic__slot_name(file, addr) : NULL;
	/* A slot without a name is a variable, or that of a hidden IFUNC. */
	if (!slot->name || !*slot->name) {
		slot->name = NULL;
		return;
	}
	addr = dynamic__slot_target(file, addr);
	symbol = symtab__function_at(binary->symtab, addr);
	if (addr && symbol && symbol->addr == addr && symbol->kind != SYMBOL_IFUNC)
		slot->target = addr;
}

static void find_target(struct pieces *pieces, struct insn insn, struct transfer *transfer)
{
	const struct symbol *symbol = symtab__function_at(pieces->binary->symtab, insn.target);
	u64 addr = insn.target ?: insn.reads_addr;
	struct got_slot *slot;

	if (insn.target && symbol && (symbol->size || symbol->addr == addr)) {
		/* A retpoline stands for a computed jump or call. */
		if (text__after(symbol->name, ARCH_THUNK_PREFIX) ||
		    text__after(symbol->name, "__llvm_retpoline"))
			return;
		transfer->target = addr;
		transfer->name = symbol->addr == addr ? symbol->name : NULL;
		return;
	}
	if (!addr)
		return;
	HASH_FIND(hh, pieces->slots, &addr, sizeof(addr), slot);
	if (!slot) {
		slot = xzalloc(sizeof(*slot));
		slot->addr = addr;
		fill_slot(pieces->binary, insn, slot);
		HASH_ADD(hh, pieces->slots, addr, sizeof(addr), slot);
	}
	transfer->target = slot->target;
	transfer->name = slot->name;
	transfer->is_by_slot = slot->name;
}

static bool is_switch(const struct binary *binary, struct code_span code, struct block block,
		      size_t at)
{
	const struct elf_file *file = binary->dso->file;
	const struct symbol *symbol;
	struct table_layout table;
	u64 off, first;

	if (!arch__is_table_jump(code, block.start, at, &table))
		return false;
	if (table.entry_size < sizeof(first))
		return true;
	if (!elf_file__addr_to_off(file, table.addr, &off) || off + sizeof(first) > file->size)
		return false;
	memcpy(&first, file->image + off, sizeof(first));
	symbol = symtab__function_at(binary->symtab, first);
	return (first > code.addr && first - code.addr < code.size) ||
	       (symbol && symbol_name__clone_kind(symbol->name, NULL) == CLONE_COLD);
}

static void add_transfer(struct pieces *pieces, struct piece *piece, struct code_span code,
			 struct block block, size_t at, struct insn insn)
{
	struct transfer transfer = { .addr = code.addr + at,
				     .is_call = insn.flow == INSN_CALL,
				     .is_conditional = insn.flow == INSN_BRANCH };
	struct code_span stub = { .addr = insn.target };

	if (!transfer.is_call && insn.target - code.addr < code.size)
		return;
	stub.bytes = binary__code(pieces->binary, stub.addr, &stub.size);
	if (insn.flow == INSN_JUMP && arch__is_erratum_veneer(stub, transfer.addr + insn.size))
		return;
	/* Old compilers describe no epilogue, so the instructions have a say too. */
	transfer.is_in_frame = !transfer.is_call && !block.has_raised_sp &&
			       pieces__has_frame_at(pieces, transfer.addr);
	/* In Go, a computed jump is always a switch. */
	if (!transfer.is_call && !insn.target && !insn.reads_addr && !piece->is_guessed &&
	    (transfer.is_in_frame || pieces->binary->is_go ||
	     is_switch(pieces->binary, code, block, at))) {
		piece->has_table = true;
		return;
	}
	find_target(pieces, insn, &transfer);
	array__add(&piece->transfers, transfer);
}

static void add_return(struct piece *piece, struct code_span code, size_t at,
		       const struct insn *insn)
{
	struct piece_return found = { .addr = code.addr + at };

	if (insn->no_uprobe && (arch__may_jump_to(code.bytes, code.size, code.addr, found.addr) ||
				!arch__find_lead_out(code, at, &found.lead_out)))
		piece->has_hidden_return = true;
	else
		array__add(&piece->returns, found);
}

static bool has_literal_at(const struct piece *piece, u64 addr)
{
	array__for_each(literal, &piece->literals) {
		if (addr - literal->addr < literal->size)
			return true;
	}
	return false;
}

static bool decode(struct pieces *pieces, struct piece *piece)
{
	struct code_span code = { .addr = piece->start };
	struct block block = { 0 };
	bool runs_on = false;
	struct insn insn;

	code.bytes = binary__code(pieces->binary, piece->start, &code.size);
	if (!code.bytes || piece->size > code.size)
		return false;
	code.size = piece->size;
	for (struct insn_walk walk = { .code = code }; walk.next < code.size;) {
		size_t at = walk.next;

		if (!insn_walk__next(&walk, &insn))
			return false;
		if (has_literal_at(piece, code.addr + at) ||
		    symtab__is_data(pieces->binary->symtab, code.addr + at)) {
			runs_on = false;
			continue;
		}
		if (insn.literal_size && piece->literals.nr < MAX_LITERALS)
			array__add(&piece->literals, { insn.reads_addr, insn.literal_size });
		piece->calls |= insn.flow == INSN_CALL;
		piece->calls_frameless |=
			insn.flow == INSN_CALL && arch__is_frameless_call(code, at);
		piece->loads_sp |= insn.sp == SP_LOADED;
		block.has_raised_sp |= insn.sp != SP_OTHER;
		if (!insn.is_nop || !at)
			runs_on = insn.flow == INSN_PLAIN || insn.flow == INSN_BRANCH;
		if (insn.flow == INSN_RETURN)
			add_return(piece, code, at, &insn);
		else if (insn.flow != INSN_PLAIN && insn.flow != INSN_TRAP)
			add_transfer(pieces, piece, code, block, at, insn);
		if (insn.flow != INSN_PLAIN)
			block = (struct block){ .start = at + insn.size };
	}
	/* Hand-written code can fall into the next function. */
	if (runs_on && !pieces__has_frame_at(pieces, code.addr + code.size - 1))
		array__add(&piece->transfers, { .addr = code.addr + code.size,
						.target = code.addr + code.size,
						.is_conditional = true });
	return true;
}

/* Up to a jump or return that no branch passes, or to the next symbol. */
static u64 guess_size(const struct binary *binary, u64 start)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, start);
	size_t size = 0, at = 0, reach = 0;
	const u8 *code = binary__code(binary, start, &size);
	struct insn insn;

	size = min(size, (size_t)MAX_GUESSED_SIZE);
	while (code && arch__decode_insn(code + at, size - at, start + at, &insn)) {
		at += insn.size;
		if (insn.flow == INSN_BRANCH && insn.target - start < size)
			reach = max(reach, (size_t)(insn.target - start));
		if (symtab__function_at(binary->symtab, start + at) != symbol ||
		    (at > reach && insn.flow != INSN_PLAIN && insn.flow != INSN_CALL &&
		     insn.flow != INSN_BRANCH))
			return at;
	}
	return 0;
}

const struct piece *pieces__at(struct pieces *pieces, u64 addr)
{
	const struct binary *binary = pieces->binary;
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);
	u64 start = addr, size = 0;
	struct piece *piece;

	if (symbol && symbol->size) {
		start = symbol->addr;
		size = symbol->size;
	} else if (!eh_frame__function_at(binary->dso->file, addr, &start, &size)) {
		start = addr;
		size = 0;
	}
	HASH_FIND(hh, pieces->by_start, &start, sizeof(start), piece);
	if (!piece) {
		piece = xzalloc(sizeof(*piece));
		piece->start = start;
		piece->size = size ?: guess_size(binary, start);
		piece->is_guessed = !size;
		piece->is_cold = symbol && symbol->addr == start ?
					 symbol_name__clone_kind(symbol->name, NULL) == CLONE_COLD :
					 size && pieces__has_frame_at(pieces, start);
		piece->is_decoded = piece->size && decode(pieces, piece);
		HASH_ADD(hh, pieces->by_start, start, sizeof(start), piece);
	}
	return piece->is_decoded ? piece : NULL;
}

bool pieces__is_data(struct pieces *pieces, u64 addr)
{
	const struct binary *binary = pieces->binary;
	const struct symbol *symbol;
	const struct piece *piece;
	u64 start, size;

	if (symtab__is_data(binary->symtab, addr))
		return true;
	for (u64 at = addr; at && addr - at <= MAX_POOL_DISTANCE; at--) {
		symbol = symtab__function_at(binary->symtab, at);
		if ((!symbol || !symbol->size) &&
		    !eh_frame__function_at(binary->dso->file, at, &start, &size))
			continue;
		piece = pieces__at(pieces, at);
		return piece && has_literal_at(piece, addr);
	}
	return false;
}

static bool table_has(const struct elf_file *file, const struct table_layout *table, u64 addr)
{
	u64 nr = table->nr_entries ?: MAX_GUESSED_ENTRIES, off;

	if (!table->addr || !elf_file__addr_to_off(file, table->addr, &off))
		return true;
	for (; nr-- && off + table->entry_size <= file->size; off += table->entry_size) {
		if (table_layout__target(table, file->image + off) == addr)
			return true;
	}
	return false;
}

bool pieces__is_switch_case(struct pieces *pieces, u64 addr)
{
	const struct piece *piece = pieces__at(pieces, addr);
	struct table_layout table;
	struct code_span code;
	struct jump jump;

	if (!piece || !piece->has_table)
		return false;
	code.addr = piece->start;
	code.bytes = binary__code(pieces->binary, code.addr, &code.size);
	code.size = piece->size;
	for (size_t at = 0; arch__decode_jump(code, at, &jump); at += jump.size) {
		if (jump.is_computed && arch__is_table_jump(code, 0, at, &table) &&
		    table_has(pieces->binary->dso->file, &table, addr))
			return true;
	}
	return false;
}

void pieces__release(struct pieces *pieces)
{
	struct piece *piece = pieces->by_start;
	struct got_slot *slot = pieces->slots;

	HASH_CLEAR(hh, pieces->by_start);
	HASH_CLEAR(hh, pieces->slots);
	while (piece) {
		__autofree struct piece *last = piece;

		piece = last->hh.next;
		array__release(&last->returns);
		array__release(&last->transfers);
		array__release(&last->literals);
	}
	while (slot) {
		__autofree struct got_slot *last = slot;

		slot = last->hh.next;
	}
}
