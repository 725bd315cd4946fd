/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_REGS_H
#define PERF_BPF_ARCH_REGS_H

/* The machine's registers, known everywhere else by their DWARF numbers. */

#include "base/compiler.h"

/* The offset in the kernel's struct pt_regs, or -1 if a probe cannot see that register. */
int arch__reg_offset(unsigned int reg);
/* The name that tracefs knows, without its '%'; NULL if a probe cannot see that register. */
const char *arch__reg_name(unsigned int reg);
/* The reverse, which also takes the assembler's name for the whole register; or -1. */
int arch__reg_by_name(const char *name);

unsigned int arch__ip_reg(void);
/* Its bit in a perf event's sample_regs_user. */
u64 arch__perf_ip_bit(void);
unsigned int arch__sp_reg(void);
/* How much higher the stack pointer is after a return than at the function's entry. */
unsigned int arch__return_pop_size(void);

/* How far past a kprobe's address the instruction pointer is when its program runs. */
unsigned int arch__kprobe_ip_skew(void);
/* How far into a function the kernel may move an entry kprobe, to skip a landing pad. */
unsigned int arch__kprobe_entry_skip(void);

#endif
