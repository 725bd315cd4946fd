/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_GAPS_H
#define PERF_BPF_ARCH_UNWIND_GAPS_H

/* Unwind rules that only a reading of machine code can give. */

#include "arch/unwind.h"
#include "base/cursor.h"

/* The part of a file that is being given rules. Addresses are the file's own. */
struct gap_cover {
	/* SIZE bytes of code; or NULL. */
	const u8 *(*read)(u64 elf_vaddr, u64 size, void *arg);
	/* RULE holds from there to the next row. Rows must be added in ascending order. */
	void (*add_row)(u64 elf_vaddr, struct unwind_rule rule, void *arg);
	void *arg;
};

/* The sections that linkers write, often without CFI. */
enum stub_kind {
	STUB_INIT,     /* .init and .fini */
	STUB_LAZY_PLT, /* .plt */
	STUB_JUMPS,    /* stubs that only jump */
};

/* These three add what rows they can for code from START to END that has no CFI. */
void arch__cover_stubs(const struct gap_cover *cover, enum stub_kind kind, u64 start, u64 end);
/* START is the file's entry point. Returns the end of the code there, or START if it is unknown. */
u64 arch__cover_entry(const struct gap_cover *cover, u64 start, u64 end);
/* For any other code, which by then has a row of the kind UNWIND_NO_RULE. */
void arch__cover_gap(const struct gap_cover *cover, u64 start, u64 end);

struct unwind_row {
	u64 start;
	struct unwind_rule rule;
};

/* What the CFI says of one function. It has at least one row. */
struct function_rows {
	const struct unwind_row *v;
	size_t nr;
	u64 end;
	bool precedes_root; /* the next function has no caller */
};

/* If the function's CFI is wrong at some instructions, adds better rows and returns true. */
bool arch__cover_function(const struct gap_cover *cover, const struct function_rows *function);

/* Whether a DWARF expression for the CFA is that of a PLT; if so, sets the offset of its rule. */
bool arch__is_plt_cfa(const u8 *expression, size_t size, s64 *offset);
/* Whether OP is a CFI instruction of the architecture's own with no effect; if so, skips it. */
bool arch__skip_cfi_op(u8 op, struct cursor *operands);

/* The place of a caller's value is one of these, or a number of bytes below the CFA. */
#define UNWIND_IN_REG 0
#define UNWIND_IS_LOST (-1)

static inline u8 unwind_rule__slot(const struct unwind_rule *rule, s64 place)
{
	s64 slot = rule->kind == UNWIND_OFFSET_LOW ?
			   (rule->offset - place) / 8 + UNWIND_SLOT_AT_REG :
			   place / 8;

	if (place == UNWIND_IN_REG)
		return UNWIND_SLOT_SAME;
	return place > 0 && place % 8 == 0 && slot > 0 && slot < UNWIND_SLOT_AT_FP ?
		       slot :
		       UNWIND_SLOT_LOST;
}

/* Completes RULE from those places. In a large frame, its kind may become UNWIND_OFFSET_LOW. */
static inline void unwind_rule__set_slots(struct unwind_rule *rule, s64 fp_place, s64 extra_place)
{
	if (UNWIND_HAS_LINK_REG && rule->kind == UNWIND_OFFSET && rule->offset % 8 == 0 &&
	    extra_place >= 8L * (UNWIND_SLOT_AT_FP - 1))
		rule->kind = UNWIND_OFFSET_LOW;
	rule->fp_slot = unwind_rule__slot(rule, fp_place);
	rule->extra_slot = unwind_rule__slot(rule, extra_place);
}

#endif
