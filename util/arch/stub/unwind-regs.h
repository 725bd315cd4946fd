/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_REGS_H
#define PERF_BPF_ARCH_UNWIND_REGS_H

/* The registers for the unwinder. Here they are those of a machine with a link register. */

/* As DWARF numbers them. There may be up to 64. */
enum unwind_reg {
	UNWIND_SP = 31,
	UNWIND_NR_REGS = 33,
};

/* A rule restores two registers besides the stack pointer: the frame pointer, and this one. */
#define UNWIND_FP 29
#define UNWIND_EXTRA_REG 30
/*
 * The CFI's column for the return address. It equals UNWIND_EXTRA_REG if that is a link register.
 */
#define UNWIND_RETURN_COLUMN 30
/* Code may keep values this many bytes below the stack pointer. */
#define UNWIND_RED_ZONE 0
/* Whether the frame pointer and the return address are the last words of a frame that has both. */
#define UNWIND_RECORD_ENDS_FRAME 0

#endif
