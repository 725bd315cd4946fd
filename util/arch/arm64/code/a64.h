/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARM64_CODE_A64_H
#define PERF_BPF_ARCH_ARM64_CODE_A64_H

/*
 * Decodes A64, the instruction set of arm64. Every instruction is one aligned word.
 *
 * Moves, additions, loads, stores and branches are decoded with their operands. Of most others,
 * only the general registers that they read and write are known. Any other word is A64_UNKNOWN,
 * and is taken to change all registers and memory.
 */

#include <string.h>

#include "arch/arm64/dwarf-regs.h"
#include "arch/insn.h"

#define A64_SIZE 4
#define A64_PAGE_SIZE 4096 /* that of adrp, whatever the kernel's is */

enum a64_op {
	A64_UNKNOWN,
	A64_UNDEFINED, /* udf, and the groups that hold no instruction */

	/* These change only registers, and cannot fault. */
	A64_COMPUTE,   /* any that is not listed here */
	A64_ADR,       /* rd = target */
	A64_ADRP,      /* the same, for the start of a page */
	A64_ADD_IMM,   /* rd = rn + imm; also sub, cmp, and mov to or from sp */
	A64_ADD_REG,   /* rd = rn + (rm, extended, << shift) */
	A64_SUB_REG,   /* rd = rn - (rm, extended, << shift) */
	A64_AND_IMM,   /* rd = rn & imm */
	A64_AND_REG,   /* rd = rn & rm */
	A64_MOVE,      /* rd = the low `size` bytes of rn; either may be a vector register */
	A64_MOVE_IMM,  /* rd = imm */
	A64_MOVE_KEEP, /* movk: the 16 bits of rd at `shift` become imm */
	A64_BITFIELD,  /* sbfm, bfm and ubfm, which include the shifts and extensions */
	A64_FLOAT,     /* any other scalar or vector instruction on the v registers */
	A64_NOP,
	A64_BTI,
	A64_SIGN, /* paciasp and its like, on x30 or x17; and xpaclri */

	/* These access memory at rn + imm, at rn + (rm, extended, << shift), or at `target`. */
	A64_LOAD,  /* to rd and rd2; a prefetch has neither */
	A64_STORE, /* from rd and rd2 */
	A64_LOAD_EXCLUSIVE,
	A64_STORE_EXCLUSIVE,
	A64_ATOMIC,  /* cas, swp, ldadd and so on */
	A64_BULK,    /* one of the three steps of a memcpy or memset instruction */
	A64_SVE,     /* what it is said to change is an upper bound */
	A64_AUTH,    /* autiasp and its like, which may fault */
	A64_HINT,    /* yield, wfe, csdb and others that change nothing */
	A64_BARRIER, /* including clrex */
	A64_MRS,
	A64_MSR,
	A64_CACHE, /* dc, ic and the other system instructions */
	A64_SVC,
	A64_BREAK,

	/* These go to `target`, or else to the address in rn. */
	A64_JUMP,
	A64_CALL,
	A64_BRANCH, /* conditional */
	A64_RETURN,
};

/* Registers have their DWARF numbers. An absent one, and the zero register, are NO_REG. */
struct a64 {
	u32 word;
	enum a64_op op;
	regmask_t reads, writes; /* general registers and flags */
	bool stores;             /* it may write memory */

	int rd, rd2, rn, rm;
	s64 imm;
	u64 target;
	u8 size;        /* in bytes, of the result or of each register's access; 0 if unknown */
	u8 rm_size;     /* how many low bytes of rm are used */
	u8 shift;       /* to the left */
	bool is_signed; /* a load, or rm in an addition, is extended by its sign */

	/* A load or store adds this to rn afterwards. Whether it changes rn is in `writes`. */
	s64 step;
	bool has_writeback;
};

static inline u32 a64__word(const u8 *code)
{
	u32 word;

	memcpy(&word, code, sizeof(word));
	return word;
}

/* The NR bits of WORD from bit FIRST up. */
static inline u32 a64__bits(u32 word, unsigned int first, unsigned int nr)
{
	return word >> first & ((1U << nr) - 1);
}

/* Decodes WORD, which is at ADDR. Every word gives a result. */
struct a64 a64__decode(u32 word, u64 addr);
/* False if CODE has no whole, aligned word at offset AT. */
bool a64__decode_at(struct code_span code, size_t at, struct a64 *insn);
/* Where a direct jump, call or branch goes; 0 for any other word. Quicker than decoding. */
u64 a64__branch_target(u32 word, u64 addr);

/* Whether the next instruction never follows. */
static inline bool a64__ends_flow(const struct a64 *insn)
{
	return insn->op == A64_JUMP || insn->op == A64_RETURN || insn->op == A64_BREAK ||
	       insn->op == A64_UNDEFINED;
}

/* Whether it is a load or store of `size` bytes for each register, at rn + imm. */
static inline bool a64__has_plain_address(const struct a64 *insn)
{
	return (insn->op == A64_LOAD || insn->op == A64_STORE) && insn->size &&
	       insn->rn != NO_REG && insn->rm == NO_REG;
}

/* Whether a load or store has two registers, of which either may be the zero register. */
static inline bool a64__is_pair(const struct a64 *insn)
{
	return (insn->word & 0x3a000000) == 0x28000000;
}

/* How many bytes a load or store accesses; 0 if that is not known. */
static inline u32 a64__access_size(const struct a64 *insn)
{
	return insn->size * (a64__is_pair(insn) ? 2 : 1);
}

#endif
