/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_X86_ZYDIS_H
#define PERF_BPF_ARCH_X86_ZYDIS_H

/* For the files that decode with Zydis. */

#include <Zydis/Zydis.h>

#include "arch/regs.h"
#include "arch/x86/dwarf-regs.h"

/* OPS has room for ZYDIS_MAX_OPERAND_COUNT operands. False if CODE is no valid instruction. */
static inline bool decode_with_operands(const u8 *code, size_t size, ZydisDecodedInstruction *insn,
					ZydisDecodedOperand *ops)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code, size, insn, ops));
}

/* The DWARF number of the general register that REG is part of, or NO_REG. */
static inline int general_reg(ZydisRegister reg)
{
	static const int by_encoding[] = {
		X86_AX, X86_CX, X86_DX,  X86_BX,  X86_SP,  X86_BP,  X86_SI,  X86_DI,
		X86_R8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15,
	};

	reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
	if (reg < ZYDIS_REGISTER_RAX || reg > ZYDIS_REGISTER_R15)
		return NO_REG;
	return by_encoding[reg - ZYDIS_REGISTER_RAX];
}

/* Where REG starts within its general register: 1 for ah, bh, ch and dh, and otherwise 0. */
static inline size_t first_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

#endif
