/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_GAPS_H
#define PERF_BPF_ARCH_UNWIND_GAPS_H

/* Unwind rules that only a reading of machine code can give. */

#include "arch/unwind.h"
#include "base/compiler.h"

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

/* Whether a DWARF expression for the CFA is that of a PLT; if so, sets the offset of its rule. */
bool arch__is_plt_cfa(const u8 *expression, size_t size, s64 *offset);
/* Whether OP is a CFI instruction of the architecture's own that has no operand and no effect. */
bool arch__is_idle_cfi_op(u8 op);

#endif
