/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ABI_H
#define PERF_BPF_ARCH_ABI_H

/* The C calling convention. */

#include "arch/regs.h"

/* The DWARF number of the register for integer argument INDEX, from 0; -1 if it is on the stack. */
int arch__arg_reg(unsigned int index);
/* The same in Go, which has a convention of its own. */
int arch__go_arg_reg(unsigned int index);
bool arch__is_argument_reg(unsigned int reg);
/* One of the registers that a call leaves as they were, from 0; -1 after the last. */
int arch__preserved_reg(unsigned int index);
/* The register for word INDEX of an integer result. */
int arch__return_reg(unsigned int index);
int arch__float_return_reg(void);
/* How far above the stack pointer, at a function's entry, the arguments on the stack start. */
unsigned int arch__entry_cfa_offset(void);

#endif
