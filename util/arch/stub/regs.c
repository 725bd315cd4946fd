// SPDX-License-Identifier: GPL-2.0-only
#include "arch/regs.h"

#include <strings.h>

#define LINK_REG 30
#define SP_REG 31
#define IP_REG 32
#define FIRST_VECTOR_REG 64

static const char *const names[ARCH_NR_REGS] = {
	"g0",  "g1",  "g2",  "g3",  "g4",  "g5",  "g6",  "g7",  "g8",  "g9",  "g10",
	"g11", "g12", "g13", "g14", "g15", "g16", "g17", "g18", "g19", "g20", "g21",
	"g22", "g23", "g24", "g25", "g26", "g27", "g28", "g29", "lr",  "sp",  "pc",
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
	for (int reg = 0; reg < ARCH_NR_REGS; reg++) {
		if (strcasecmp(name, names[reg]) == 0)
			return reg;
	}
	return NO_REG;
}

bool arch__is_vector_reg(unsigned int reg)
{
	return reg >= FIRST_VECTOR_REG;
}

unsigned int arch__ip_reg(void)
{
	return IP_REG;
}

unsigned int arch__sp_reg(void)
{
	return SP_REG;
}

int arch__link_reg(void)
{
	return LINK_REG;
}

unsigned int arch__return_pop_size(void)
{
	return 0;
}

u64 arch__perf_reg_bit(unsigned int reg)
{
	return 1ULL << reg;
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

unsigned int arch__ftrace_call_reach(void)
{
	return 0;
}
