// SPDX-License-Identifier: GPL-2.0-only
/*
 * With ms_abi the first argument is in cx, and di and si belong to the caller. So such a function
 * uses cx but not the values of those two, and saves them before it calls an ordinary function.
 */
#include "arch/other-abi.h"

#include "arch/abi.h"
#include "arch/insn.h"
#include "arch/prologue.h"
#include "arch/writes.h"
#include "arch/x86/dwarf-regs.h"

#define MAX_INSNS 64
#define PUSH_SI 0x56
#define PUSH_DI 0x57
#define CALLERS_REGS (regmask__of(X86_SI) | regmask__of(X86_DI))

/* The caller leaves a home slot for cx just above the return address, and -O0 code uses it. */
static bool stores_cx_at_home(const u8 *code, size_t size)
{
	__cleanup(prologue__release) struct prologue prologue = { 0 };
	struct byte_origin origin;

	arch__replay_prologue(code, size, &prologue);
	origin = prologue__stack_origin(&prologue, arch__entry_cfa_offset());
	return origin.kind == ORIGIN_REG && origin.reg == X86_CX;
}

static bool looks_like_ms_abi(const u8 *code, size_t size)
{
	regmask_t used = 0, written = 0, pushed = 0;
	struct insn insn = { 0 };
	size_t at = 0;

	for (int i = 0; at < size && i < MAX_INSNS; i++, at += insn.size) {
		struct insn_writes writes;

		if (!arch__decode_insn(code + at, size - at, at, &insn))
			return false;
		/* Another function may be handed the registers as they are. */
		if (insn.flow == INSN_CALL ||
		    ((insn.flow == INSN_JUMP || insn.flow == INSN_BRANCH) &&
		     (!insn.target || insn.target >= size)))
			break;
		arch__insn_writes(code + at, size - at, &writes);
		used |= writes.read_regs & ~written;
		if (used & CALLERS_REGS)
			return false;
		if (code[at] == PUSH_SI || code[at] == PUSH_DI)
			pushed |=
				(code[at] == PUSH_SI ? regmask__of(X86_SI) : regmask__of(X86_DI)) &
				~written;
		if (writes.regs & CALLERS_REGS & ~pushed)
			return false;
		written |= writes.regs;
	}
	return (used & regmask__of(X86_CX)) &&
	       (pushed == CALLERS_REGS || at >= size || stores_cx_at_home(code, size));
}

const struct other_abi *arch__guess_other_abi(const u8 *code, size_t size)
{
	static const struct other_abi ms_abi = {
		.doubt = "$argN may be wrong, since the code looks like that of ms_abi",
		.function = "an ms_abi function",
		.arg_regs = "%cx, %dx, %r8 and %r9",
	};

	return looks_like_ms_abi(code, size) ? &ms_abi : NULL;
}
