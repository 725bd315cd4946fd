// SPDX-License-Identifier: GPL-2.0-only
#include "arch/landing-pads.h"

#include <elf.h>
#include <sys/auxv.h>

#include "arch/arm64/code/a64.h"

#define HWCAP2_HAS_BTI (1UL << 17)

bool arch__checks_landing_pads(void)
{
	return getauxval(AT_HWCAP2) & HWCAP2_HAS_BTI;
}

bool arch__notes_guard_code(const u8 *notes, size_t size)
{
	const u32 header[] = { GNU_PROPERTY_AARCH64_FEATURE_1_AND, sizeof(u32) };
	const u8 *found = size ? memmem(notes, size - 1, header, sizeof(header)) : NULL;

	return found && (found[sizeof(header)] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI);
}

/*
 * Each add is taken to complete the last adrp to its register, whatever lies between them. Likewise
 * each movk continues the last constant.
 */
void arch__mark_taken_addrs(struct code_span code, bool is_fixed, const struct addr_marks *marks)
{
	u64 pages[ARCH_NR_GENERAL_REGS] = { 0 }, constants[ARCH_NR_GENERAL_REGS] = { 0 };
	const struct addr_marks copy = *marks;

	for (size_t at = -code.addr % A64_SIZE; at + A64_SIZE <= code.size; at += A64_SIZE) {
		u32 word = a64__word(code.bytes + at), rd = a64__bits(word, 0, 5);
		struct a64 insn;

		if ((word & 0xffc00000) == 0x91000000) { /* add */
			addr_marks__set(&copy,
					pages[a64__bits(word, 5, 5)] + a64__bits(word, 10, 12));
		} else if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
			pages[rd] = a64__decode(word, code.addr + at).target;
			if (!(word >> 31))
				addr_marks__set(&copy, pages[rd]);
		} else if (is_fixed && (word & 0x5f800000) == 0x52800000) { /* movz, movk */
			insn = a64__decode(word, 0);
			constants[rd] = insn.op == A64_MOVE_IMM ?
						(u64)insn.imm :
						(constants[rd] & ~(0xffffULL << insn.shift)) |
							(u64)insn.imm << insn.shift;
			addr_marks__set(&copy, constants[rd]);
		}
	}
}
