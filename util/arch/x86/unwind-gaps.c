// SPDX-License-Identifier: GPL-2.0-only
/* Knows the x86-64 code that linkers, gcc's C runtime and glibc leave without CFI. */
#include "arch/unwind-gaps.h"

#include <dwarf.h>
#include <string.h>

/* The most that the C runtime's own functions take, with their padding. */
#define MAX_RUNTIME_GAP 512
#define PLT_ENTRY_SIZE 16

#define RULE_AT_SP(bytes) ((struct unwind_rule){ bytes, UNWIND_OFFSET, UNWIND_SP, 0, 0 })
#define RULE_OF_KIND(k) ((struct unwind_rule){ .kind = (k) })

static const u8 *read_code(const struct gap_cover *cover, u64 start, u64 size)
{
	return cover->read(start, size, cover->arg);
}

static void add_row(const struct gap_cover *cover, u64 start, struct unwind_rule rule)
{
	cover->add_row(start, rule, cover->arg);
}

void arch__cover_stubs(const struct gap_cover *cover, enum stub_kind kind, u64 start, u64 end)
{
	static const u8 sub_8_sp[] = { 0x48, 0x83, 0xec, 0x08 };
	u64 size = end - start;
	const u8 *code = size >= 8 ? read_code(cover, start, size) : NULL, *sub;

	if (!code)
		return;
	if (kind == STUB_JUMPS) {
		add_row(cover, start, RULE_AT_SP(8));
	} else if (kind == STUB_INIT) {
		sub = memmem(code, 8, sub_8_sp, sizeof(sub_8_sp));
		if (!sub)
			return;
		add_row(cover, start, RULE_AT_SP(8));
		add_row(cover, start + (sub - code) + sizeof(sub_8_sp), RULE_AT_SP(16));
		add_row(cover, end - 1, RULE_AT_SP(8));
	} else if (code[0] == 0xff && code[1] == 0x35 && size > PLT_ENTRY_SIZE) {
		/* The header pushes once more. An entry pushes after its jump, or after endbr64. */
		s32 pushed_at = code[PLT_ENTRY_SIZE] == 0xf3 ? 9 : 11;

		add_row(cover, start, RULE_AT_SP(16));
		add_row(cover, start + 6, RULE_AT_SP(24));
		add_row(cover, start + PLT_ENTRY_SIZE,
			(struct unwind_rule){ pushed_at, UNWIND_PLT, UNWIND_SP, 0, 0 });
	}
	add_row(cover, end, RULE_OF_KIND(UNWIND_NO_RULE));
}

u64 arch__cover_entry(const struct gap_cover *cover, u64 start, u64 gap_end)
{
	static const u8 clear_bp[] = { 0x31, 0xed };
	const u64 shortest = 24, longest = MAX_RUNTIME_GAP / 4;
	const u8 *code, *halt;
	u64 end = gap_end;

	if (gap_end - start > longest) {
		code = read_code(cover, start, longest / 2);
		if (!code || !memmem(code, 8, clear_bp, sizeof(clear_bp)))
			return start;
		halt = memchr(code + shortest, 0xf4, longest / 2 - shortest);
		end = start + (halt ? (u64)(halt - code) + 1 : shortest);
	}
	add_row(cover, start, RULE_OF_KIND(UNWIND_ROOT));
	return end;
}

/*
 * gcc's crtbegin.o has four functions without call frame information. Three keep nothing on the
 * stack. __do_global_dtors_aux(), known by how it tests its flag, has a frame pointer.
 */
static void cover_crtbegin(const struct gap_cover *cover, u64 start, const u8 *code, size_t size)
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
		add_row(cover, start + at - min(at, before + 4), RULE_AT_SP(8));
		add_row(cover, start + at + push_end,
			(struct unwind_rule){ 16, UNWIND_OFFSET, UNWIND_SP, 2, 0 });
		add_row(cover, start + (pop - code) + 1, RULE_AT_SP(8));
		add_row(cover, start + min(at + after, size), RULE_OF_KIND(UNWIND_NO_RULE));
		return;
	}
}

void arch__cover_gap(const struct gap_cover *cover, u64 start, u64 end)
{
	/* glibc ends the CFI of clone() early: syscall; test %rax,%rax; jl; je; ret. */
	static const u8 clone_call[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0 };
	u64 size = end - start;
	const u8 *code;

	/* Most gaps are only padding. */
	if (size > MAX_RUNTIME_GAP || size < sizeof(clone_call) || (size < 16 && end % 16 == 0))
		return;
	code = read_code(cover, start, size);
	if (code && size < 16 && !memcmp(code, clone_call, sizeof(clone_call)))
		add_row(cover, start, (struct unwind_rule){ 0, UNWIND_CLONE, UNWIND_AX, 0, 0 });
	else if (code)
		cover_crtbegin(cover, start, code, size);
}

/* The linker writes: sp + 8 + (((ip & 15) >= OFFSET) << 3). */
bool arch__is_plt_cfa(const u8 *expression, size_t size, s64 *offset)
{
	static const u8 before[] = { DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and };
	static const u8 after[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus };

	if (size != sizeof(before) + 1 + sizeof(after) ||
	    memcmp(expression, before, sizeof(before)) != 0 ||
	    memcmp(expression + sizeof(before) + 1, after, sizeof(after)) != 0)
		return false;
	*offset = (s64)expression[sizeof(before)] - DW_OP_lit0;
	return true;
}

bool arch__cover_function(const struct gap_cover *cover __maybe_unused,
			  const struct function_rows *function __maybe_unused)
{
	return false;
}

bool arch__skip_cfi_op(u8 op __maybe_unused, struct cursor *operands __maybe_unused)
{
	return false;
}
