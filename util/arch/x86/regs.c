// SPDX-License-Identifier: GPL-2.0-only
#include <asm/perf_regs.h>
#include <asm/ptrace.h>
#include <ctype.h>
#include <strings.h>

#include "arch/regs.h"
#include "arch/x86/dwarf-regs.h"

/* In the order of their DWARF numbers. */
static const struct {
	const char *name;
	int offset;
	enum perf_event_x86_regs perf_number;
} regs[ARCH_NR_REGS] = {
	{ "ax", offsetof(struct pt_regs, rax), PERF_REG_X86_AX },
	{ "dx", offsetof(struct pt_regs, rdx), PERF_REG_X86_DX },
	{ "cx", offsetof(struct pt_regs, rcx), PERF_REG_X86_CX },
	{ "bx", offsetof(struct pt_regs, rbx), PERF_REG_X86_BX },
	{ "si", offsetof(struct pt_regs, rsi), PERF_REG_X86_SI },
	{ "di", offsetof(struct pt_regs, rdi), PERF_REG_X86_DI },
	{ "bp", offsetof(struct pt_regs, rbp), PERF_REG_X86_BP },
	{ "sp", offsetof(struct pt_regs, rsp), PERF_REG_X86_SP },
	{ "r8", offsetof(struct pt_regs, r8), PERF_REG_X86_R8 },
	{ "r9", offsetof(struct pt_regs, r9), PERF_REG_X86_R9 },
	{ "r10", offsetof(struct pt_regs, r10), PERF_REG_X86_R10 },
	{ "r11", offsetof(struct pt_regs, r11), PERF_REG_X86_R11 },
	{ "r12", offsetof(struct pt_regs, r12), PERF_REG_X86_R12 },
	{ "r13", offsetof(struct pt_regs, r13), PERF_REG_X86_R13 },
	{ "r14", offsetof(struct pt_regs, r14), PERF_REG_X86_R14 },
	{ "r15", offsetof(struct pt_regs, r15), PERF_REG_X86_R15 },
	{ "ip", offsetof(struct pt_regs, rip), PERF_REG_X86_IP },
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
	return NO_REG;
}

bool arch__is_vector_reg(unsigned int reg)
{
	/* xmm0-15, st0-7 and mm0-7; xmm16-31 */
	return (reg >= X86_XMM0 && reg <= 48) || (reg >= 67 && reg <= 82);
}

unsigned int arch__ip_reg(void)
{
	return X86_IP;
}

unsigned int arch__sp_reg(void)
{
	return X86_SP;
}

int arch__link_reg(void)
{
	return NO_REG;
}

u64 arch__perf_reg_bit(unsigned int reg)
{
	return 1ULL << regs[reg].perf_number;
}

u64 arch__perf_user_regs(void)
{
	u64 segments = 1ULL << PERF_REG_X86_DS | 1ULL << PERF_REG_X86_ES | 1ULL << PERF_REG_X86_FS |
		       1ULL << PERF_REG_X86_GS;

	return ((1ULL << PERF_REG_X86_64_MAX) - 1) & ~segments;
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

unsigned int arch__ftrace_call_reach(void)
{
	return arch__kprobe_entry_skip();
}
