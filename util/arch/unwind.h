/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_UNWIND_H
#define PERF_BPF_ARCH_UNWIND_H

/*
 * What the unwinder needs from an architecture. BPF and C both compile this header.
 *
 * unwind-regs.h	The registers, by their DWARF numbers, and which of them a rule restores.
 * unwind-frames.h	Frames that call frame information (CFI) does not describe well: a signal
 *			frame, code without any CFI, and the kinds of rule from UNWIND_PLT on.
 * unwind-task.bpf.h	The registers of the current task, and the trampoline of uretprobes.
 *
 * util/arch/stub/ has the least that each must define, with a comment on every definition.
 */

#include <linux/types.h>

#include "unwind-regs.h"

#define UNWIND_INLINE static inline __attribute__((always_inline, unused))
/*
 * The verifier checks a global function once, however often it is called, and likewise the body of
 * UNWIND_REPEAT(). That calls FN(INDEX, ARG) up to NR times, until it returns 1.
 */
#ifdef __bpf__
#define UNWIND_OUTLINE __attribute__((noinline))
#define UNWIND_REPEAT(nr, fn, arg) bpf_loop(nr, fn, arg, 0)
#else
#define UNWIND_OUTLINE UNWIND_INLINE
#define UNWIND_REPEAT(nr, fn, arg) for (__u32 index = 0; index < (nr) && !fn(index, arg); index++)
#endif

#define UNWIND_HAS_LINK_REG (UNWIND_RETURN_COLUMN == UNWIND_EXTRA_REG)
#define UNWIND_BIT(reg) (1ULL << (reg))
#define UNWIND_ALL_REGS (~0ULL >> (64 - UNWIND_NR_REGS))

/* How to find the canonical frame address (CFA), which is the caller's stack pointer. */
enum unwind_kind {
	UNWIND_NO_RULE,     /* follow the frame pointer */
	UNWIND_OFFSET,      /* reg + offset */
	UNWIND_OFFSET_LOW,  /* likewise, but the slots are near reg, and far below the CFA */
	UNWIND_LOAD,        /* the word at reg + offset */
	UNWIND_LOAD_PLUS_8, /* that word + 8 */
	UNWIND_PLT,         /* in a PLT stub that pushes; the architecture works it out */
	UNWIND_POPPED,      /* sp + offset, and the return address is in reg */
	UNWIND_CLONE,       /* a root if reg is 0, as in the child of clone(); else likewise */
	UNWIND_SIGNAL,      /* the kernel has saved every register in a signal frame at sp */
	UNWIND_ROOT,        /* there is no caller */
	UNWIND_UNSUPPORTED,
};

/*
 * Where a saved value is. Any other slot counts words below the CFA. With UNWIND_OFFSET_LOW it
 * counts upwards instead, and UNWIND_SLOT_AT_REG is where the rule's register points.
 */
#define UNWIND_SLOT_SAME 0    /* still in its register */
#define UNWIND_SLOT_AT_FP 254 /* where the frame pointer points; only for that register */
#define UNWIND_SLOT_LOST 255
#define UNWIND_SLOT_AT_REG 2

/* One row of an unwind table: how to get from a frame to its caller. */
struct unwind_rule {
	__s32 offset;
	__u8 kind, reg;
	__u8 fp_slot;
	/*
	 * The slot of UNWIND_EXTRA_REG. Where calls leave the return address in a link register,
	 * this is the return address's slot. Elsewhere that is always the word below the CFA.
	 */
	__u8 extra_slot;
};

_Static_assert(sizeof(struct unwind_rule) == 8, "the nodes of unwind tables are sized for this");

/* The registers of one frame, as far as they are known. */
struct unwind_cursor {
	__u64 ip;
	__u64 reg[UNWIND_NR_REGS];
	__u64 return_slot;      /* the address that IP was read from, if it was on the stack */
	__u64 known;            /* a bit for each register */
	__u64 saved;            /* likewise: reg[] has only its address, since few are ever read */
	__u64 signature_bits;   /* see arch/signature.h */
	__u32 interrupted;      /* IP is the next instruction to run, not a return address */
	__u16 by_frame_pointer; /* the last step had no rule */
	__u16 may_have_skipped; /* some step could not tell whether a leaf has a frame */
};

enum unwind_result {
	UNWIND_MORE,
	UNWIND_WHOLE,
	UNWIND_CUT,
};

/* Makes CURSOR the innermost frame, which is about to run IP. Its reg[] has the KNOWN registers. */
UNWIND_INLINE void unwind_cursor__interrupt(struct unwind_cursor *cursor, __u64 ip, __u64 known)
{
	cursor->ip = ip;
	cursor->return_slot = 0;
	cursor->known = known;
	cursor->saved = 0;
	cursor->interrupted = 1;
	cursor->by_frame_pointer = cursor->may_have_skipped = 0;
}

/*
 * An address inside the instruction that the frame is at. For a return address, that is the call.
 */
UNWIND_INLINE __u64 unwind_cursor__site(const struct unwind_cursor *cursor)
{
	return cursor->ip - 1 + (cursor->interrupted & 1);
}

#endif
