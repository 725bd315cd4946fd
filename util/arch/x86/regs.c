// SPDX-License-Identifier: GPL-2.0-only
#include <asm/perf_regs.h>
#include <asm/ptrace.h>
#include <ctype.h>
#include <strings.h>

#include "arch/regs.h"

#define REG(name, member)                              \
	{                                              \
		name, offsetof(struct pt_regs, member) \
	}

/* In the order of their DWARF numbers. */
static const struct {
	const char *name;
	int offset;
} regs[] = {
	REG("ax", rax),  REG("dx", rdx),  REG("cx", rcx),  REG("bx", rbx),  REG("si", rsi),
	REG("di", rdi),  REG("bp", rbp),  REG("sp", rsp),  REG("r8", r8),   REG("r9", r9),
	REG("r10", r10), REG("r11", r11), REG("r12", r12), REG("r13", r13), REG("r14", r14),
	REG("r15", r15), REG("ip", rip),
};

int arch__reg_offset(unsigned int reg)
{
	return reg < ARRAY_SIZE(regs) ? regs[reg].offset : -1;
}

const char *arch__reg_name(unsigned int reg)
{
	return reg < ARRAY_SIZE(regs) ? regs[reg].name : NULL;
}

int arch__reg_by_name(const char *name)
{
	for (int reg = 0; reg < (int)ARRAY_SIZE(regs); reg++) {
		const char *known = regs[reg].name;

		if (strcasecmp(name, known) == 0 ||
		    (known[0] != 'r' && tolower((u8)name[0]) == 'r' &&
		     strcasecmp(name + 1, known) == 0))
			return reg;
	}
	return -1;
}

unsigned int arch__ip_reg(void)
{
	return 16;
}

u64 arch__perf_ip_bit(void)
{
	return 1ULL << PERF_REG_X86_IP;
}

unsigned int arch__sp_reg(void)
{
	return 7;
}

unsigned int arch__kprobe_ip_skew(void)
{
	return 1; /* int3 */
}

unsigned int arch__kprobe_entry_skip(void)
{
	return 4; /* endbr64 */
}

unsigned int arch__return_pop_size(void)
{
	return 8;
}
