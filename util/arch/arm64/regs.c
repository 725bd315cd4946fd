// SPDX-License-Identifier: GPL-2.0-only
#include "arch/regs.h"

#include <strings.h>

#include "arch/arm64/dwarf-regs.h"

#define NR_VECTOR_REGS 32

static const char *const names[ARCH_NR_REGS] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "lr",  "sp",  "pc",
};

int arch__reg_offset(unsigned int reg)
{
	return reg < ARCH_NR_REGS ? (int)(reg * sizeof(u64)) : -1;
}

const char *arch__reg_name(unsigned int reg)
{
	return reg < ARCH_NR_REGS ? names[reg] : NULL;
}

int arch__reg_by_name(const char *name)
{
	if (strcasecmp(name, "fp") == 0)
		return ARM64_FP;
	if (strcasecmp(name, "x30") == 0)
		return ARM64_LR;
	for (int reg = 0; reg < ARCH_NR_REGS; reg++) {
		if (strcasecmp(name, names[reg]) == 0)
			return reg;
	}
	return NO_REG;
}

bool arch__is_vector_reg(unsigned int reg)
{
	return reg >= ARM64_V0 && reg < ARM64_V0 + NR_VECTOR_REGS;
}

unsigned int arch__ip_reg(void)
{
	return ARM64_PC;
}

unsigned int arch__sp_reg(void)
{
	return ARM64_SP;
}

int arch__link_reg(void)
{
	return ARM64_LR;
}

unsigned int arch__return_pop_size(void)
{
	return 0;
}

u64 arch__perf_reg_bit(unsigned int reg)
{
	return regmask__of(reg);
}

u64 arch__perf_user_regs(void)
{
	return (1ULL << ARCH_NR_REGS) - 1;
}

unsigned int arch__kprobe_ip_skew(void)
{
	return 0;
}

unsigned int arch__kprobe_entry_skip(void)
{
	return 0;
}

/* It follows "bti c", if the kernel has those, and an instruction that saves x30. */
unsigned int arch__ftrace_call_reach(void)
{
	return 8;
}
