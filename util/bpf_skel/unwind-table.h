/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_UNWIND_TABLE_H
#define PERF_BPF_BPF_SKEL_UNWIND_TABLE_H

/*
 * Unwind tables and the state of a walk, as BPF and user space share them.
 *
 * A table maps offsets in a file to rules. It is a B-tree of nodes of one size, so that the tables
 * of all files fit in one BPF map that grows and shrinks with them.
 */

#include <linux/types.h>

#define UNWIND_INLINE static inline __attribute__((always_inline, unused))

#define UNWIND_MAX_FRAMES 1024
/* Code may keep values this far below the stack pointer. */
#define UNWIND_RED_ZONE 128

/* As DWARF numbers them. */
enum unwind_reg {
	UNWIND_AX,
	UNWIND_DX,
	UNWIND_CX,
	UNWIND_BX,
	UNWIND_SI,
	UNWIND_DI,
	UNWIND_BP,
	UNWIND_SP,
	UNWIND_R8,
	UNWIND_NR_REGS = 16,
};

/* How to find the CFA: the caller's stack pointer, with the return address just below it. */
enum unwind_kind {
	UNWIND_NO_RULE,     /* follow the frame pointer */
	UNWIND_OFFSET,      /* reg + offset */
	UNWIND_LOAD,        /* the word at reg + offset */
	UNWIND_LOAD_PLUS_8, /* that word + 8 */
	UNWIND_PLT,         /* sp + 8, and 8 more from byte `offset` of each 16 */
	UNWIND_POPPED,      /* sp + offset, but the return address is in reg */
	UNWIND_CLONE,       /* after clone(): sp + 8 in the parent, the root in the child */
	UNWIND_SIGNAL,      /* a ucontext lies at sp */
	UNWIND_ROOT,
	UNWIND_UNSUPPORTED,
};

/* Where the caller's bp or bx is. Any other value counts words below the CFA. */
#define UNWIND_SLOT_SAME 0
#define UNWIND_SLOT_AT_BP 254
#define UNWIND_SLOT_LOST 255

struct unwind_rule {
	__s32 offset;
	__u8 kind, reg;
	__u8 bp_slot, bx_slot;
};

/* With the map's own header, a node just fits a 2 kB allocation. */
#define UNWIND_NODE_ROWS 160
#define UNWIND_MAX_DEPTH 4
#define UNWIND_NO_ROW 0xffffffffU

struct unwind_node {
	__u32 start[UNWIND_NODE_ROWS]; /* ascending; UNWIND_NO_ROW after the last */
	/* Above the leaves, only `offset` counts: it is the number of a child. */
	struct unwind_rule rule[UNWIND_NODE_ROWS];
};

/* The last row that starts at or before FILE_OFF. */
UNWIND_INLINE __u64 unwind_node__search(const struct unwind_node *node, __u32 file_off)
{
	__u64 row = 0;

	/* No branches: the verifier then has one path to check, and sees that ROW is in bounds. */
	for (__u64 left = UNWIND_NODE_ROWS; left > 1; left -= left / 2) {
		__u64 is_before = (__u64)node->start[row + left / 2] - file_off - 1;

		is_before >>= 63;
		__asm__("" : "+r"(is_before));
		row += is_before * (left / 2);
	}
	return row;
}

struct unwind_cursor {
	__u64 ip;
	__u64 reg[UNWIND_NR_REGS];
	__u64 return_slot; /* where IP was read from */
	__u32 known;       /* a bit for each register */
	__u32 saved;       /* likewise: reg[] has its address, since few are ever needed */
	__u32 interrupted; /* IP is the next instruction to run, not a return address */
	__u32 by_frame_pointer;
};

enum unwind_result {
	UNWIND_MORE,
	UNWIND_WHOLE,
	UNWIND_CUT,
};

/* An address inside the instruction that the frame is at. */
UNWIND_INLINE __u64 unwind_cursor__site(const struct unwind_cursor *cursor)
{
	return cursor->ip - 1 + (cursor->interrupted & 1);
}

#endif
