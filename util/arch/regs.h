/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_REGS_H
#define PERF_BPF_ARCH_REGS_H

/* The machine's registers, which the rest of the program knows by their DWARF numbers. */

#include "arch/arch.h"
#include "base/compiler.h"

#define NO_REG (-1)

/* A set of registers: one bit for each DWARF number below ARCH_NR_REGS, and one for the flags. */
typedef u64 regmask_t;

#define REGMASK_FLAGS ((regmask_t)1 << ARCH_NR_REGS)
#define REGMASK_ALL (~(regmask_t)0)

_Static_assert(ARCH_NR_REGS < 8 * sizeof(regmask_t), "each register and the flags need a bit");

/* The set of REG alone. It is empty for NO_REG, and for a register that a probe cannot see. */
static inline regmask_t regmask__of(u64 reg)
{
	return reg < ARCH_NR_REGS ? (regmask_t)1 << reg : 0;
}

static inline bool regmask__has(regmask_t mask, u64 reg)
{
	return mask & regmask__of(reg);
}

/* The offset in the kernel's struct pt_regs, or -1 if a probe cannot see that register. */
int arch__reg_offset(unsigned int reg);
/* The name that tracefs knows, without its '%'; NULL if a probe cannot see that register. */
const char *arch__reg_name(unsigned int reg);
/* The reverse, which also takes the assembler's name for the whole register; or NO_REG. */
int arch__reg_by_name(const char *name);
bool arch__is_vector_reg(unsigned int reg);

unsigned int arch__ip_reg(void);
unsigned int arch__sp_reg(void);
/*
 * The register that holds the return address at a function's entry. If it is NO_REG, the call has
 * pushed that address, and the stack pointer points to it.
 */
int arch__link_reg(void);
/* How much higher the stack pointer is after a return than at the function's entry. */
unsigned int arch__return_pop_size(void);

/* The bit of REG, which is below ARCH_NR_REGS, in a perf event's sample_regs_user. */
u64 arch__perf_reg_bit(unsigned int reg);
/* The bits of all the registers that the kernel can sample for a 64-bit task. */
u64 arch__perf_user_regs(void);

/* How far past a kprobe's address the instruction pointer is when its program runs. */
unsigned int arch__kprobe_ip_skew(void);
/* How far into a function the kernel may move an entry kprobe, to skip a landing pad. */
unsigned int arch__kprobe_entry_skip(void);
/* How far into a function the call that ftrace patches may be. */
unsigned int arch__ftrace_call_reach(void);

#endif
