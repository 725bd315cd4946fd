/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_FRAMES_H
#define PERF_BPF_ARCH_UNWIND_FRAMES_H

/* x86-64's unusual frames. arch/stub/unwind-frames.h explains each definition. */

#include "arch/unwind-read.h"

/* The kernel's struct sigcontext, in words, and where it is in a signal frame. */
#define SIGCONTEXT_OFFSET 40
#define SIGCONTEXT_IP 16

UNWIND_INLINE __u64 unwind_signal_slot(__u64 sp, int reg)
{
	/* It starts with r8 to r15. The rest follow in an order of its own. */
	const __u8 places[] = {
		[UNWIND_DI] = 8,  [UNWIND_SI] = 9,  [UNWIND_BP] = 10, [UNWIND_BX] = 11,
		[UNWIND_DX] = 12, [UNWIND_AX] = 13, [UNWIND_CX] = 14, [UNWIND_SP] = 15,
	};
	__u64 place = reg == UNWIND_NR_REGS ? SIGCONTEXT_IP : reg >= 8 ? reg - 8 : places[reg];

	return sp + SIGCONTEXT_OFFSET + 8 * place;
}

UNWIND_INLINE struct unwind_rule unwind_guess(const struct unwind_cursor *cursor, void *memory)
{
	const __u64 sigreturn = 0x0f0000000fc0c748; /* mov $15,%rax; syscall */
	const __u32 endbr64 = 0xfa1e0ff3, mov_sp_bp = 0xe58948, mov_sp_bp_too = 0xec8b48;
	const __u8 push_bp = 0x55, ret = 0xc3;
	__u64 code;

	if (!unwind_read(memory, cursor->ip, &code))
		code = 0;
	if (code == sigreturn)
		return (struct unwind_rule){ 0, UNWIND_SIGNAL, 0, 0, 0 };
	/* A call is never made from a prologue or an epilogue. */
	if (!cursor->interrupted)
		code = 0;
	if ((__u32)code == endbr64)
		code >>= 32;
	if ((__u8)code == push_bp || (__u8)code == ret)
		return (struct unwind_rule){ 8, UNWIND_OFFSET, UNWIND_SP, 0, 0 };
	if ((code & 0xffffff) == mov_sp_bp || (code & 0xffffff) == mov_sp_bp_too)
		return (struct unwind_rule){ 16, UNWIND_OFFSET, UNWIND_SP, 2, 0 };
	return (struct unwind_rule){ 16, UNWIND_NO_RULE, UNWIND_BP, 2, UNWIND_SLOT_LOST };
}

UNWIND_INLINE __u64 unwind_special_cfa(const struct unwind_cursor *cursor, struct unwind_rule rule)
{
	/* From byte `offset` of its 16 on, a lazy PLT stub has pushed a word of its own. */
	int has_pushed = rule.kind == UNWIND_PLT && (__s32)(cursor->ip & 15) >= rule.offset;

	return cursor->reg[UNWIND_SP] + (has_pushed ? 16 : 8);
}

/* At a function's entry, the stack pointer is the address of the return address. */
UNWIND_INLINE int uretprobe_returns_to(const struct unwind_cursor *caller, __u64 entry_sp)
{
	return entry_sp == caller->return_slot;
}

#endif
