// SPDX-License-Identifier: GPL-2.0-only
/*
 * Knows the arm64 code that has no CFI, such as the vDSO, the PLT and gcc's C runtime, and the code
 * whose CFI does not hold at every instruction.
 */
#include "arch/unwind-gaps.h"

#include "arch/arm64/unwind-flow.h"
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
	for (bool is_last = false; at < nr && !is_last; at++) {
		u32 word;

		memcpy(&word, code + 4 * at, sizeof(word));
		is_last = frame_insn__decode(word).op >= FRAME_OP_CALL;
	}
	add_row(cover, start, RULE_OF_KIND(UNWIND_ROOT));
	return start + 4 * at;
}

void arch__cover_gap(const struct gap_cover *cover, u64 start, u64 end)
{
	/* Most gaps are only padding. */
	if (end - start >= 16 || end % 16)
		cover_by_code(cover, start, end, false);
}

static bool is_empty_frame(struct unwind_rule rule)
{
	return rule.kind == UNWIND_OFFSET && rule.reg == UNWIND_SP && !rule.offset &&
	       rule.extra_slot == UNWIND_SLOT_SAME;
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

static bool cover_between_calls(const struct gap_cover *cover, const struct function_rows *function)
{
	u64 start = function->v[0].start, size = function->end - start;
	const u8 *code = size <= MAX_DERIVED_SIZE ? read_code(cover, start, size) : NULL;
	__autofree struct unwind_rule *rules = NULL;

	if (!code)
		return false;
	rules = arm64__derive_rules(code, size / 4, true);
	for (size_t i = 0; i < size / 4; i++) {
		bool in_body = start + 4 * i >= function->v[1].start;

		add_row(cover, start + 4 * i,
			rules[i].kind == UNWIND_NO_RULE ? function->v[in_body].rule : rules[i]);
	}
	return true;
}

/* The child of clone() starts in the middle of that function, on a stack without a caller. */
static bool cover_clone(const struct gap_cover *cover, const struct function_rows *function)
{
	u64 start = function->v[0].start, size = function->end - start;
	const u8 *code = size <= MAX_CLONE_SIZE ? read_code(cover, start, size) : NULL;
	size_t nr = size / 4, at;

	if (!code || function->nr != 1 || !is_empty_frame(function->v[0].rule))
		return false;
	at = min(find_words(code, 0, nr, A64_SYSCALL(SYSCALL_CLONE), 8),
		 find_words(code, 0, nr, A64_SYSCALL(SYSCALL_CLONE3), 8));
	if (at + 2 >= nr)
		return false;
	add_row(cover, start, function->v[0].rule);
	add_row(cover, start + 4 * (at + 2),
		(struct unwind_rule){ .kind = UNWIND_CLONE, .reg = UNWIND_X0 });
	return true;
}

bool arch__cover_function(const struct gap_cover *cover, const struct function_rows *function)
{
	if (holds_only_at_calls(function))
		return cover_between_calls(cover, function);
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
