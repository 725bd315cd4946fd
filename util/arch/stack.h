/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_STACK_H
#define PERF_BPF_ARCH_STACK_H

/* What one instruction does with memory that it reaches by the stack or frame pointer. */

#include "base/compiler.h"

struct stack_use {
	bool by_sp; /* else by the frame pointer */
	s64 offset; /* from that register, as it is before the instruction */
	u32 size;   /* 0 if the address is taken or indexed, so that any bytes may be meant */
	bool is_write, is_push;
	int to_reg; /* the DWARF number of the register that is given the address; or NO_REG */
};

/* False on an architecture that leaves this analysis out. */
bool arch__knows_stack_use(void);
/* False if it does nothing there. Without HAS_FRAME_POINTER, that register is like any other. */
bool arch__stack_use(const u8 *code, size_t size, bool has_frame_pointer, struct stack_use *use);

#endif
