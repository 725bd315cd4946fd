// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hand-written code jumps into the middle of other functions, and a stripped file does not say
 * where functions are. So the whole file is searched for whatever could name an address: jumps,
 * calls, constants, pointers and symbols. That leaves tables of distances, which cannot be told
 * from other data; a function that could use one is given up.
 */
#include "probe/site/ways-in.h"

#include "arch/jumps.h"
#include "arch/landing-pads.h"
#include "probe/binary/find-symbol.h"
#include "probe/binary/ifunc.h"

/* Past these, a function is given up. */
#define MAX_PIECES 64
#define MAX_INSNS 20000

static void mark(const struct elf_file *file, u64 first, u64 last, bool only_taken,
		 struct addr_marks *marks)
{
	GElf_Shdr exports;

	if (!only_taken || !elf_file__section(file, ".dynsym", &exports))
		exports = (GElf_Shdr){ 0 };
	/* Segments can be any distance apart. */
	*marks = (struct addr_marks){ NULL, first, min(last - first + 1, (u64)file->size) };
	marks->bits = xzalloc(marks->size / 8 + 1);
	array__for_each(load, &file->loads) {
		struct code_span span = { file->image + load->p_offset, load->p_filesz,
					  load->p_vaddr };
		struct addr_marks copy = *marks;
		u64 word;

		if ((load->p_flags & PF_X) && only_taken)
			arch__mark_taken_addrs(span, file->ehdr.e_type == ET_EXEC, marks);
		else if (load->p_flags & PF_X)
			arch__mark_far_targets(span, file->ehdr.e_type == ET_EXEC, marks);
		/* A pointer that is relocated is still there, or in its relocation. */
		for (size_t at = -span.addr % sizeof(word); at + sizeof(word) <= span.size;
		     at += sizeof(word)) {
			memcpy(&word, span.bytes + at, sizeof(word));
			if (span.addr + at - exports.sh_addr >= exports.sh_size)
				addr_marks__set(&copy, word);
		}
	}
}

void ways_in__mark_used(const struct binary *binary, u64 first, u64 last, struct addr_marks *marks)
{
	mark(binary->dso->file, first, last, false, marks);
}

void ways_in__mark_taken(const struct binary *binary, u64 first, u64 last, struct addr_marks *marks)
{
	mark(binary->dso->file, first, last, true, marks);
}

struct code_span ways_in__segment(const struct binary *binary, u64 addr)
{
	const struct elf_file *file = binary->dso->file;

	array__for_each(load, &file->loads) {
		if ((load->p_flags & PF_X) && addr - load->p_vaddr < load->p_filesz)
			return (struct code_span){ file->image + load->p_offset, load->p_filesz,
						   load->p_vaddr };
	}
	return (struct code_span){ 0 };
}

/* The symbol that is known to hold ADDR, or NULL. */
static const struct symbol *holder_of(const struct binary *binary, u64 addr)
{
	const struct symbol *symbol = symtab__function_at(binary->symtab, addr);

	return symbol && (symbol->size || symbol->addr == addr) ? symbol : NULL;
}

/* Notes where a jump leads, unless it is a tail call. */
static void add_piece(const struct binary *binary, u64 target, struct addr_list *pieces)
{
	const struct symbol *symbol = holder_of(binary, target);

	if (symbol && symbol->addr == target && symbol->kind != SYMBOL_LABEL &&
	    symbol_name__clone_kind(symbol->name, NULL) != CLONE_COLD)
		return;
	target = symbol ? symbol->addr : target;
	if (!addr_list__has(pieces, target))
		array__add(pieces, target);
}

/* A piece is a whole symbol; where there is none, it ends with the flow. */
static bool may_compute_jump(const struct binary *binary, u64 entry)
{
	__autoarray struct addr_list pieces = { 0 };
	size_t nr_insns = 0;

	array__add(&pieces, entry);
	for (size_t i = 0; i < pieces.nr; i++) {
		u64 start = pieces.v[i], addr = start;
		const struct symbol *symbol = holder_of(binary, start);
		u64 size = symbol && symbol->addr == start ? symbol->size : 0;
		struct code_span code = ways_in__segment(binary, start);
		struct jump jump = { 0 };

		for (; size ? addr - start < size : !jump.ends_flow; addr += jump.size) {
			if (++nr_insns > MAX_INSNS || pieces.nr > MAX_PIECES ||
			    !arch__decode_jump(code, addr - code.addr, &jump) || jump.is_computed)
				return true;
			if (jump.target && jump.target - start >= (size ?: addr - start))
				add_piece(binary, jump.target, &pieces);
		}
	}
	return false;
}

static bool is_entered(const struct binary *binary, const struct addr_marks *marks,
		       const struct stretch *stretch)
{
	struct code_span code = ways_in__segment(binary, stretch->entry);

	for (u64 addr = stretch->entry + 1; addr <= stretch->last; addr++) {
		if (addr_marks__has(marks, addr))
			return true;
	}
	return stretch->last - code.addr >= code.size ||
	       arch__may_hop_into(code, stretch->entry + 1, stretch->last) ||
	       may_compute_jump(binary, stretch->function ?: stretch->entry);
}

void ways_in__find(const struct binary *binary, struct stretch *stretches, size_t nr)
{
	struct addr_marks marks;
	u64 last = 0;

	for (size_t i = 0; i < nr; i++)
		last = max(last, stretches[i].last);
	ways_in__mark_used(binary, stretches[0].entry, last, &marks);
	array__for_each(symbol, &binary->symtab->symbols)
		addr_marks__set(&marks, symbol->addr);
	for (size_t i = 0; i < nr; i++)
		stretches[i].is_entered = stretches[i].last - marks.first >= marks.size ||
					  is_entered(binary, &marks, &stretches[i]);
	free(marks.bits);
}
