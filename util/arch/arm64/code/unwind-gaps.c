// SPDX-License-Identifier: GPL-2.0-only
/*
 * Knows the arm64 code that has no CFI, such as the vDSO, the PLT and gcc's C runtime, and the code
 * whose CFI does not hold at every instruction.
 */
#include "arch/unwind-gaps.h"

#include "arch/arm64/code/unwind-flow.h"
#include "arch/arm64/unwind-insn.h"
#include "base/alloc.h"

/* Longer stretches, such as a large Go program without DWARF, are left to their frame records. */
#define MAX_DERIVED_SIZE (4U << 20)
#define MAX_ENTRY_SIZE 128
#define MAX_CLONE_SIZE 256
#define PLT_HEADER_SIZE 32

#define A64_PUSH_X16_X30 0xa9bf7bf0
#define A64_CLEAR_X29 0xd280001d
#define A64_CLEAR_X30 0xd280001e
/* mov x8, #NUMBER; svc #0 */
#define A64_SYSCALL(number) ((u64)A64_SVC_0 << 32 | 0xd2800008 | (number) << 5)
#define SYSCALL_CLONE 220
#define SYSCALL_CLONE3 435

/* The DW_CFA_AARCH64_ instructions. They say whether x30 is signed, and we always strip it. */
#define CFA_SET_RA_STATE 0x2b
#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c
#define CFA_NEGATE_RA_STATE 0x2d

#define RULE_AT_SP(bytes) ((struct unwind_rule){ bytes, UNWIND_OFFSET, UNWIND_SP, 0, 0 })
#define RULE_OF_KIND(k) ((struct unwind_rule){ .kind = (k) })

static const u8 *read_code(const struct gap_cover *cover, u64 start, u64 size)
{
	return start % 4 || size < 4 ? NULL : cover->read(start, size, cover->arg);
}

static void add_row(const struct gap_cover *cover, u64 start, struct unwind_rule rule)
{
	cover->add_row(start, rule, cover->arg);
}

static bool is_empty_frame(struct unwind_rule rule)
{
	return rule.kind == UNWIND_OFFSET && rule.reg == UNWIND_SP && !rule.offset &&
	       rule.extra_slot == UNWIND_SLOT_SAME;
}

/* The index of the first instruction from FROM on at which the SIZE bytes of WORDS are; or NR. */
static size_t find_words(const u8 *code, size_t from, size_t nr, u64 words, size_t size)
{
	for (size_t i = from; i + size / 4 <= nr; i++) {
		if (!memcmp(code + 4 * i, &words, size))
			return i;
	}
	return nr;
}

/* A signal handler returns to this code, and a return address is looked up one byte earlier. */
static void mark_sigreturn(const u8 *code, size_t nr, struct unwind_rule *rules)
{
	size_t at = find_words(code, 1, nr, A64_SIGRETURN, 8);

	if (at == nr || find_words(code, at - 1, at, A64_NOP, 4) == at)
		return;
	for (size_t i = at - 1; i < at + 2; i++)
		rules[i] = RULE_OF_KIND(UNWIND_SIGNAL);
}

/* Code that calls without saving x30, as Go's entry does, is a root if the chain of records ends.
 */
static void mark_outermost_calls(const u8 *code, size_t nr, struct unwind_rule *rules)
{
	for (size_t i = 0; i < nr; i++) {
		if (is_empty_frame(rules[i]) && frame_insn__at(code, i).op == FRAME_OP_CALL)
			rules[i] = (struct unwind_rule){ .kind = UNWIND_CLONE, .reg = UNWIND_FP };
	}
}

static void cover_by_code(const struct gap_cover *cover, u64 start, u64 end, bool is_function)
{
	const u8 *code = read_code(cover, start, end - start);
	__autofree struct unwind_rule *rules = NULL;
	struct unwind_rule otherwise;
	size_t nr = (end - start) / 4;

	if (!code)
		return;
	/* In code that does not keep them, the frame records would lead past its frames. */
	otherwise = RULE_OF_KIND(arm64__keeps_frame_records(code, nr) ? UNWIND_NO_RULE :
									UNWIND_UNSUPPORTED);
	if (end - start > MAX_DERIVED_SIZE) {
		add_row(cover, start, otherwise);
		return;
	}
	rules = arm64__derive_rules(code, nr, is_function);
	mark_sigreturn(code, nr, rules);
	if (otherwise.kind == UNWIND_NO_RULE)
		mark_outermost_calls(code, nr, rules);
	for (size_t i = 0; i < nr; i++)
		add_row(cover, start + 4 * i,
			rules[i].kind == UNWIND_NO_RULE ? otherwise : rules[i]);
}

void arch__cover_stubs(const struct gap_cover *cover, enum stub_kind kind, u64 start, u64 end)
{
	const u8 *code = end - start >= PLT_HEADER_SIZE ? read_code(cover, start, 8) : NULL;
	/* The header pushes, perhaps after a landing pad. A static program's .plt has none. */
	size_t push =
		code && kind == STUB_LAZY_PLT ? find_words(code, 0, 2, A64_PUSH_X16_X30, 4) : 2;

	add_row(cover, start, RULE_AT_SP(0));
	if (kind == STUB_INIT) {
		cover_by_code(cover, start, end, true);
	} else if (push < 2) {
		add_row(cover, start + 4 * (push + 1), RULE_AT_SP(16));
		add_row(cover, start + PLT_HEADER_SIZE, RULE_AT_SP(0));
	}
	add_row(cover, end, RULE_OF_KIND(UNWIND_NO_RULE));
}

/* A C runtime's entry clears x29 and x30. It ends at its first jump, or after its first call. */
u64 arch__cover_entry(const struct gap_cover *cover, u64 start, u64 gap_end)
{
	size_t nr = min(gap_end - start, (u64)MAX_ENTRY_SIZE) / 4, at;
	const u8 *code = read_code(cover, start, 4 * nr);

	if (!code)
		return start;
	at = find_words(code, 0, nr, (u64)A64_CLEAR_X30 << 32 | A64_CLEAR_X29, 8);
	if (at > 1 || at == nr)
		return start;
	while (at + 1 < nr && frame_insn__at(code, at).op < FRAME_OP_CALL)
		at++;
	add_row(cover, start, RULE_OF_KIND(UNWIND_ROOT));
	return start + 4 * (at + 1);
}

void arch__cover_gap(const struct gap_cover *cover, u64 start, u64 end)
{
	/* Most gaps are only padding. */
	if (end - start >= 16 || end % 16)
		cover_by_code(cover, start, end, false);
}

/*
 * Before version 15, LLVM describes a prologue only at its end, and an epilogue not at all. At a
 * return, such CFI would take the caller's frame record for the function's own, and skip the
 * caller. It has one row for the empty frame, and one for the rest.
 */
static bool holds_only_at_calls(const struct function_rows *function)
{
	return function->nr == 2 && is_empty_frame(function->v[0].rule) &&
	       (function->v[1].rule.kind == UNWIND_OFFSET ||
		function->v[1].rule.kind == UNWIND_OFFSET_LOW) &&
	       !is_empty_frame(function->v[1].rule);
}

/* The dynamic linker's resolver is such a function: its CFI leaves out what the PLT has pushed. */
static bool has_unsupported_row(const struct function_rows *function)
{
	for (size_t i = 0; i < function->nr; i++) {
		if (function->v[i].rule.kind == UNWIND_UNSUPPORTED)
			return true;
	}
	return false;
}

/* The CFI is left only where the code gives no rule. */
static bool cover_over_cfi(const struct gap_cover *cover, const struct function_rows *function,
			   bool is_function)
{
	u64 start = function->v[0].start, size = function->end - start;
	const u8 *code = size <= MAX_DERIVED_SIZE ? read_code(cover, start, size) : NULL;
	__autofree struct unwind_rule *rules = NULL;

	if (!code)
		return false;
	rules = arm64__derive_rules(code, size / 4, is_function);
	for (size_t i = 0, row = 0; i < size / 4; i++) {
		while (row + 1 < function->nr && function->v[row + 1].start <= start + 4 * i)
			row++;
		add_row(cover, start + 4 * i,
			rules[i].kind == UNWIND_NO_RULE ? function->v[row].rule : rules[i]);
	}
	return true;
}

/* The child of clone() starts in the middle of that function, on a stack without a caller. */
static bool cover_clone(const struct gap_cover *cover, const struct function_rows *function)
{
	u64 start = function->v[0].start, size = function->end - start;
	const u8 *code = size <= MAX_CLONE_SIZE ? read_code(cover, start, size) : NULL;
	size_t nr = size / 4, at;

	if (!code || !is_empty_frame(function->v[function->nr - 1].rule))
		return false;
	at = min(find_words(code, 0, nr, A64_SYSCALL(SYSCALL_CLONE), 8),
		 find_words(code, 0, nr, A64_SYSCALL(SYSCALL_CLONE3), 8));
	if (at + 2 >= nr || function->v[function->nr - 1].start > start + 4 * at)
		return false;
	for (size_t i = 0; i < function->nr; i++)
		add_row(cover, function->v[i].start, function->v[i].rule);
	add_row(cover, start + 4 * (at + 2),
		(struct unwind_rule){ .kind = UNWIND_CLONE, .reg = UNWIND_X0 });
	return true;
}

bool arch__cover_function(const struct gap_cover *cover, const struct function_rows *function)
{
	/* A root is one from its first instruction, even if that is only a landing pad. */
	if (function->nr == 2 && function->v[1].rule.kind == UNWIND_ROOT &&
	    function->v[1].start == function->v[0].start + 4) {
		add_row(cover, function->v[0].start, function->v[1].rule);
		return true;
	}
	if (holds_only_at_calls(function))
		return cover_over_cfi(cover, function, true);
	if (has_unsupported_row(function))
		return cover_over_cfi(cover, function, false);
	return function->precedes_root && cover_clone(cover, function);
}

bool arch__is_plt_cfa(const u8 *expression __maybe_unused, size_t size __maybe_unused,
		      s64 *offset __maybe_unused)
{
	return false;
}

bool arch__skip_cfi_op(u8 op, struct cursor *operands)
{
	if (op == CFA_SET_RA_STATE) {
		cursor__leb(operands, false);
		cursor__leb(operands, true);
	}
	return op == CFA_SET_RA_STATE || op == CFA_NEGATE_RA_STATE_WITH_PC ||
	       op == CFA_NEGATE_RA_STATE;
}
