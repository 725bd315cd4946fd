// SPDX-License-Identifier: GPL-2.0-only
/*
 * Bits 25 to 28 of a word choose a table, in which the first row that matches wins. The row says
 * which of the register fields are read and written, and may name a function for the rest. The
 * encodings are those of Arm's Architecture Reference Manual, "A64 Instruction Set Encoding".
 */
#include "arch/arm64/code/a64.h"

#define X16 16
#define X17 17
#define SYSCALL_REGS 0x13f /* x0 to x5, and x8 */

/* The fields are Rd or Rt in bits 0 to 4, Rn from 5, Ra or Rt2 from 10, and Rm or Rs from 16. */
enum operands {
	D = 1 << 0,      /* it writes Rd */
	D_IN = 1 << 1,   /* it reads Rd */
	D_SP = 1 << 2,   /* it writes Rd, and 31 is sp there */
	N = 1 << 3,      /* it reads Rn */
	N_SP = 1 << 4,   /* it reads Rn, and 31 is sp there */
	M = 1 << 5,      /* it reads Rm */
	M_OUT = 1 << 6,  /* it writes Rm */
	A = 1 << 7,      /* it reads Ra */
	VD = 1 << 8,     /* Rd is a vector register that it writes */
	VN = 1 << 9,     /* Rn is a vector register */
	FLAGS = 1 << 10, /* it writes them */
	COND = 1 << 11,  /* it reads the flags */
	STORES = 1 << 12,
};

struct encoding {
	u32 mask, value;
	enum a64_op op;
	u32 operands;
	void (*finish)(struct a64 *insn, u64 addr);
};

static u32 field(const struct a64 *insn, unsigned int first, unsigned int nr)
{
	return a64__bits(insn->word, first, nr);
}

static s64 signed_bits(u32 word, unsigned int first, unsigned int nr)
{
	s64 sign = 1LL << (nr - 1);

	return (a64__bits(word, first, nr) ^ sign) - sign;
}

static int reg_or_zero(u32 number)
{
	return number == ARM64_SP ? NO_REG : (int)number;
}

static u64 cut_to_size(const struct a64 *insn, u64 value)
{
	return insn->size == sizeof(u64) ? value : (u32)value;
}

static void finish_adr(struct a64 *insn, u64 addr)
{
	s64 distance = signed_bits(insn->word, 5, 19) * 4 + field(insn, 29, 2);

	insn->size = sizeof(u64);
	if (insn->op == A64_ADRP) {
		insn->target = addr - addr % A64_PAGE_SIZE + distance * A64_PAGE_SIZE;
		return;
	}
	insn->target = addr + distance;
	/* For Cortex-A53's erratum 843419, linkers make an adr of an adrp at the end of a page. */
	if (addr % A64_PAGE_SIZE >= A64_PAGE_SIZE - 2 * A64_SIZE && !(insn->target % A64_PAGE_SIZE))
		insn->op = A64_ADRP;
}

static void finish_add_imm(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->imm = field(insn, 10, 12) << 12 * field(insn, 22, 1);
	if (field(insn, 30, 1))
		insn->imm = -insn->imm;
}

/* The constant is a run of ones, rotated within an element of 2 to 64 bits that is repeated. */
static void finish_and_imm(struct a64 *insn, u64 addr __maybe_unused)
{
	u32 sizes = field(insn, 22, 1) << 6 | (field(insn, 10, 6) ^ 0x3f);
	u32 width = 1U << (31 - __builtin_clz(sizes | 1));
	u32 ones = field(insn, 10, 6) % width + 1, rotation = field(insn, 16, 6) % width;
	u64 mask = 0;

	for (u32 bit = 0; bit < 64; bit++)
		mask |= (u64)((bit + rotation) % width < ones) << bit;
	insn->imm = (s64)cut_to_size(insn, mask);
}

static void finish_move_wide(struct a64 *insn, u64 addr __maybe_unused)
{
	u64 value = field(insn, 5, 16);

	insn->shift = 16 * field(insn, 21, 2);
	if (insn->op == A64_MOVE_IMM) {
		value <<= insn->shift;
		value = cut_to_size(insn, field(insn, 30, 1) ? value : ~value);
	}
	insn->imm = (s64)value;
}

static void finish_move(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->rn = insn->rm;
	insn->rm = NO_REG;
	if (insn->rn == NO_REG)
		insn->op = A64_MOVE_IMM;
}

static void finish_add_shifted(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->rm_size = insn->size;
	insn->shift = field(insn, 10, 6);
	if (field(insn, 22, 2))
		insn->op = A64_COMPUTE;
	else if (field(insn, 30, 1))
		insn->op = A64_SUB_REG;
}

static void finish_add_extended(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->rm_size = 1 << field(insn, 13, 2);
	insn->is_signed = field(insn, 15, 1);
	insn->shift = field(insn, 10, 3);
	if (field(insn, 30, 1))
		insn->op = A64_SUB_REG;
}

static const struct encoding with_immediates[] = {
	{ 0x3f800000, 0x11000000, A64_ADD_IMM, D_SP | N_SP, finish_add_imm },
	{ 0x3f800000, 0x31000000, A64_ADD_IMM, D | N_SP | FLAGS, finish_add_imm },
	{ 0x3f800000, 0x12800000, A64_MOVE_IMM, D, finish_move_wide }, /* movn, movz */
	{ 0x7f800000, 0x72800000, A64_MOVE_KEEP, D | D_IN, finish_move_wide },
	{ 0x9f000000, 0x90000000, A64_ADRP, D, finish_adr },
	{ 0x9f000000, 0x10000000, A64_ADR, D, finish_adr },
	{ 0x7f800000, 0x12000000, A64_AND_IMM, D_SP | N, finish_and_imm },
	{ 0x7f800000, 0x72000000, A64_AND_IMM, D | N | FLAGS, finish_and_imm },
	{ 0x1f800000, 0x12000000, A64_COMPUTE, D_SP | N, NULL }, /* orr, eor */
	{ 0x3f800000, 0x13000000, A64_BITFIELD, D | N, NULL },
	{ 0x7f800000, 0x33000000, A64_BITFIELD, D | D_IN | N, NULL },
	{ 0x7fa00000, 0x13800000, A64_COMPUTE, D | N | M, NULL },   /* extr */
	{ 0xbfc0c000, 0x91800000, A64_COMPUTE, D_SP | N_SP, NULL }, /* addg, subg */
	{ 0x7ff00000, 0x11c00000, A64_COMPUTE, D | N, NULL },       /* smax, umin... */
	{ 0 },
};

static const struct encoding with_registers[] = {
	{ 0x7fe0ffe0, 0x2a0003e0, A64_MOVE, D | M, finish_move },
	{ 0x3f200000, 0x0b000000, A64_ADD_REG, D | N | M, finish_add_shifted },
	{ 0x3f200000, 0x2b000000, A64_ADD_REG, D | N | M | FLAGS, finish_add_shifted },
	{ 0x3fe00000, 0x0b200000, A64_ADD_REG, D_SP | N_SP | M, finish_add_extended },
	{ 0x3fe00000, 0x2b200000, A64_ADD_REG, D | N_SP | M | FLAGS, finish_add_extended },
	{ 0x7f20fc00, 0x0a000000, A64_AND_REG, D | N | M, NULL },
	{ 0x7f000000, 0x6a000000, A64_COMPUTE, D | N | M | FLAGS, NULL },        /* ands, bics */
	{ 0x1f000000, 0x0a000000, A64_COMPUTE, D | N | M, NULL },                /* orr, eor... */
	{ 0x3fe00800, 0x1a800000, A64_COMPUTE, D | N | M | COND, NULL },         /* csel... */
	{ 0x3fe00c10, 0x3a400000, A64_COMPUTE, N | M | COND | FLAGS, NULL },     /* ccmp */
	{ 0x3fe00c10, 0x3a400800, A64_COMPUTE, N | COND | FLAGS, NULL },         /* ccmp, #imm */
	{ 0x3fe0fc00, 0x1a000000, A64_COMPUTE, D | N | M | COND, NULL },         /* adc, sbc */
	{ 0x3fe0fc00, 0x3a000000, A64_COMPUTE, D | N | M | COND | FLAGS, NULL }, /* adcs, sbcs */
	{ 0xff600000, 0x9b400000, A64_COMPUTE, D | N | M, NULL },                /* smulh, umulh */
	{ 0x7f000000, 0x1b000000, A64_COMPUTE, D | N | M | A, NULL },            /* madd... */
	{ 0x7fe0f800, 0x1ac00800, A64_COMPUTE, D | N | M, NULL },                /* udiv, sdiv */
	{ 0x7fe0b000, 0x1ac02000, A64_COMPUTE, D | N | M, NULL },                /* lsl, smax... */
	{ 0x7fe0e000, 0x1ac04000, A64_COMPUTE, D | N | M, NULL },                /* crc32 */
	{ 0x7fffc000, 0x5ac00000, A64_COMPUTE, D | N, NULL },                    /* rev, clz... */
	{ 0xffffe000, 0xdac10000, A64_AUTH, D | D_IN | N_SP, NULL }, /* pacia, autia... */
	{ 0xffffe3e0, 0xdac123e0, A64_AUTH, D | D_IN, NULL },        /* paciza... */
	{ 0xfffffbe0, 0xdac143e0, A64_COMPUTE, D | D_IN, NULL },     /* xpaci, xpacd */
	{ 0 },
};

u64 a64__branch_target(u32 word, u64 addr)
{
	if ((word & 0x7c000000) == 0x14000000) /* b, bl */
		return addr + signed_bits(word, 0, 26) * A64_SIZE;
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) /* b.eq, cbz */
		return addr + signed_bits(word, 5, 19) * A64_SIZE;
	if ((word & 0x7e000000) == 0x36000000) /* tbz */
		return addr + signed_bits(word, 5, 14) * A64_SIZE;
	if ((word & 0x7e000000) == 0x74000000) /* cbeq */
		return addr + signed_bits(word, 5, 9) * A64_SIZE;
	return 0;
}

static void finish_branch(struct a64 *insn, u64 addr)
{
	insn->target = a64__branch_target(insn->word, addr);
	if (insn->op == A64_CALL)
		insn->writes |= regmask__of(ARM64_LR);
}

static void finish_signed_return(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->rn = ARM64_LR;
	insn->reads = regmask__of(ARM64_LR) | regmask__of(ARM64_SP);
}

static void on_x30(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->rd = ARM64_LR;
	insn->reads = insn->writes = regmask__of(ARM64_LR);
}

static void on_x17(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->rd = X17;
	insn->writes = regmask__of(X17);
	insn->reads = regmask__of(X16) | regmask__of(X17);
}

static void finish_svc(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->reads = SYSCALL_REGS;
	insn->writes = regmask__of(ARM64_X0);
}

static const struct encoding branches_and_system[] = {
	{ 0xfc000000, 0x94000000, A64_CALL, 0, finish_branch },
	{ 0xfc000000, 0x14000000, A64_JUMP, 0, finish_branch },
	{ 0xff000000, 0x54000000, A64_BRANCH, COND, finish_branch },
	{ 0x7c000000, 0x34000000, A64_BRANCH, D_IN, finish_branch },     /* cbz, tbz */
	{ 0x7f000000, 0x74000000, A64_BRANCH, D_IN | M, finish_branch }, /* cbeq... */
	{ 0x7f000000, 0x75000000, A64_BRANCH, D_IN, finish_branch },     /* cbeq, #imm */
	{ 0xfffffc1f, 0xd65f0000, A64_RETURN, N, NULL },
	{ 0xfffffbe0, 0xd65f0be0, A64_RETURN, 0, finish_signed_return }, /* retaa, retab */
	{ 0xffc0001f, 0x5500001f, A64_RETURN, 0, finish_signed_return }, /* retaasppc */
	{ 0xfffff000, 0xd69f0000, A64_RETURN, 0, NULL },                 /* eret */
	{ 0xfffff000, 0xd61f0000, A64_JUMP, N, NULL },                   /* br, braaz */
	{ 0xfffff800, 0xd71f0800, A64_JUMP, N | D_IN, NULL },            /* braa */
	{ 0xfffff000, 0xd63f0000, A64_CALL, N, finish_branch },          /* blr, blraaz */
	{ 0xfffff800, 0xd73f0800, A64_CALL, N | D_IN, finish_branch },   /* blraa */
	{ 0xffffffff, 0xd503201f, A64_NOP, 0, NULL },
	{ 0xffffff3f, 0xd503241f, A64_BTI, 0, NULL },
	{ 0xffffff9f, 0xd503231f, A64_SIGN, 0, on_x30 },
	{ 0xffffffff, 0xd50320ff, A64_SIGN, 0, on_x30 }, /* xpaclri */
	{ 0xffffffbf, 0xd503211f, A64_SIGN, 0, on_x17 },
	{ 0xffffff9f, 0xd503239f, A64_AUTH, 0, on_x30 },
	{ 0xffffffbf, 0xd503219f, A64_AUTH, 0, on_x17 },
	{ 0xfffffd1f, 0xd503201f, A64_HINT, 0, NULL },
	{ 0xfffff01f, 0xd503301f, A64_BARRIER, 0, NULL },
	{ 0xfff00000, 0xd5300000, A64_MRS, D, NULL },
	{ 0xfff00000, 0xd5100000, A64_MSR, D_IN | FLAGS, NULL },
	{ 0xfff8f01f, 0xd500401f, A64_MSR, FLAGS, NULL },
	{ 0xfff80000, 0xd5080000, A64_CACHE, D_IN | STORES, NULL },
	{ 0xffe0001f, 0xd4000001, A64_SVC, STORES, finish_svc },
	{ 0xffe0001f, 0xd4200000, A64_BREAK, 0, NULL },
	{ 0xffe0001f, 0xd4400000, A64_BREAK, 0, NULL }, /* hlt */
	{ 0 },
};

/* Gives a load or store the register whose number starts at bit FIRST. */
static int add_transfer_reg(struct a64 *insn, unsigned int first)
{
	u32 number = field(insn, first, 5);
	int reg = field(insn, 26, 1) ? (int)(ARM64_V0 + number) : reg_or_zero(number);

	if (insn->op == A64_LOAD || insn->op == A64_LOAD_EXCLUSIVE) {
		insn->writes |= regmask__of(reg);
	} else {
		insn->reads |= regmask__of(reg);
		insn->stores = true;
	}
	return reg;
}

/* MODE is 1 to add OFFSET to the base after the access, and 3 to add it before. */
static void set_offset(struct a64 *insn, s64 offset, u32 mode)
{
	insn->imm = mode == 1 ? 0 : offset;
	insn->has_writeback = mode & 1;
	if (insn->has_writeback) {
		insn->step = offset;
		insn->writes |= regmask__of(insn->rn);
	}
}

/* The forms with one register share the fields for its size and direction. */
static void set_single(struct a64 *insn)
{
	bool is_vector = field(insn, 26, 1);
	u32 opc = field(insn, 22, 2);

	insn->size = is_vector && opc >= 2 ? 16 : 1 << field(insn, 30, 2);
	insn->op = (is_vector ? opc & 1 : opc) ? A64_LOAD : A64_STORE;
	insn->is_signed = !is_vector && opc >= 2;
	/* That would extend 8 bytes, and means a prefetch. */
	if (!insn->is_signed || insn->size < sizeof(u64))
		insn->rd = add_transfer_reg(insn, 0);
}

static void finish_scaled(struct a64 *insn, u64 addr __maybe_unused)
{
	set_single(insn);
	insn->imm = (s64)field(insn, 10, 12) * insn->size;
}

static void finish_unscaled(struct a64 *insn, u64 addr __maybe_unused)
{
	set_single(insn);
	set_offset(insn, signed_bits(insn->word, 12, 9), field(insn, 10, 2));
}

static void finish_indexed(struct a64 *insn, u64 addr __maybe_unused)
{
	set_single(insn);
	insn->rm_size = field(insn, 13, 1) ? sizeof(u64) : sizeof(u32);
	insn->shift = field(insn, 12, 1) ? __builtin_ctz(insn->size) : 0;
}

static void finish_pair(struct a64 *insn, u64 addr __maybe_unused)
{
	bool is_vector = field(insn, 26, 1);
	u32 opc = field(insn, 30, 2);

	insn->size = 4 << (is_vector ? opc : opc / 2);
	insn->is_signed = !is_vector && opc == 1;
	insn->op = field(insn, 22, 1) ? A64_LOAD : A64_STORE;
	insn->rd = add_transfer_reg(insn, 0);
	insn->rd2 = add_transfer_reg(insn, 10);
	set_offset(insn, signed_bits(insn->word, 15, 7) * insn->size, field(insn, 23, 2));
}

static void finish_literal(struct a64 *insn, u64 addr)
{
	u32 opc = field(insn, 30, 2);

	insn->target = addr + signed_bits(insn->word, 5, 19) * A64_SIZE;
	insn->is_signed = !field(insn, 26, 1) && opc == 2;
	insn->size = opc == 3 ? 0 : insn->is_signed ? 4 : 4 << opc;
	if (insn->size)
		insn->rd = add_transfer_reg(insn, 0);
}

static void finish_ordered(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->size = 1 << field(insn, 30, 2);
	insn->rd = add_transfer_reg(insn, 0);
}

static void finish_exclusive(struct a64 *insn, u64 addr)
{
	finish_ordered(insn, addr);
	if (field(insn, 21, 1))
		insn->rd2 = add_transfer_reg(insn, 10);
}

/* Each of its two register fields names an even register and the next. */
static void finish_casp(struct a64 *insn, u64 addr __maybe_unused)
{
	regmask_t next = regmask__of(reg_or_zero(field(insn, 16, 5) | 1));

	insn->writes |= next;
	insn->reads |= next | regmask__of(reg_or_zero(field(insn, 0, 5) | 1));
}

/* ld1 to ld4 and st1 to st4, of which only the effects on general registers are decoded. */
static void finish_lanes(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->op = field(insn, 22, 1) ? A64_LOAD : A64_STORE;
	insn->size = 0;
	insn->rd = add_transfer_reg(insn, 0);
	insn->has_writeback = field(insn, 23, 1);
	if (insn->has_writeback)
		insn->writes |= regmask__of(insn->rn);
}

static void finish_bulk(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->writes |= insn->reads;
}

static const struct encoding loads_and_stores[] = {
	{ 0x3b000000, 0x39000000, A64_LOAD, N_SP, finish_scaled },
	{ 0xfe400000, 0x68000000, A64_UNKNOWN, 0, NULL }, /* stgp */
	{ 0xfa000000, 0xe8000000, A64_UNKNOWN, 0, NULL },
	{ 0x3a000000, 0x28000000, A64_LOAD, N_SP, finish_pair },
	{ 0x3b200000, 0x38000000, A64_LOAD, N_SP, finish_unscaled },
	{ 0x3b200c00, 0x38200800, A64_LOAD, N_SP | M, finish_indexed },
	{ 0x3b000000, 0x18000000, A64_LOAD, 0, finish_literal },
	{ 0x3fe00000, 0x08c00000, A64_LOAD, N_SP, finish_ordered },  /* ldar */
	{ 0x3ffffc00, 0x38bfc000, A64_LOAD, N_SP, finish_ordered },  /* ldapr */
	{ 0x3fe00000, 0x08800000, A64_STORE, N_SP, finish_ordered }, /* stlr */
	{ 0x3f200c00, 0x19000000, A64_LOAD, N_SP, finish_unscaled }, /* ldapur, stlur */
	{ 0xbfa07c00, 0x08207c00, A64_ATOMIC, D_IN | N_SP | M | M_OUT | STORES, finish_casp },
	{ 0xbfa00000, 0x08200000, A64_UNKNOWN, 0, NULL },
	{ 0x3fc00000, 0x08400000, A64_LOAD_EXCLUSIVE, N_SP, finish_exclusive },
	{ 0x3fc00000, 0x08000000, A64_STORE_EXCLUSIVE, N_SP | M_OUT, finish_exclusive },
	{ 0x3fa07c00, 0x08a07c00, A64_ATOMIC, D_IN | N_SP | M | M_OUT | STORES, NULL }, /* cas */
	{ 0x3f208c00, 0x38200000, A64_ATOMIC, D | N_SP | M | STORES, NULL }, /* ldadd... */
	{ 0x3f20fc00, 0x38208000, A64_ATOMIC, D | N_SP | M | STORES, NULL }, /* swp */
	{ 0xbe800000, 0x0c000000, A64_LOAD, N_SP, finish_lanes },
	{ 0xbe800000, 0x0c800000, A64_LOAD, N_SP | M, finish_lanes },
	{ 0xfb200c00, 0x19000400, A64_BULK, D_IN | N | M | FLAGS | STORES, finish_bulk },
	{ 0 },
};

static void finish_fmov(struct a64 *insn, u64 addr __maybe_unused)
{
	static const u8 sizes[] = { 4, 8, 0, 2 };

	insn->size = sizes[field(insn, 22, 2)];
}

/* "mov v0.16b, v1.16b" is an orr of one register with itself. */
static void finish_vector_orr(struct a64 *insn, u64 addr __maybe_unused)
{
	insn->size = field(insn, 30, 1) ? 16 : 8;
	if (field(insn, 5, 5) == field(insn, 16, 5))
		insn->op = A64_MOVE;
}

static const struct encoding floats_and_vectors[] = {
	{ 0x7f3ffc00, 0x1e260000, A64_MOVE, D | VN, finish_fmov },
	{ 0x7f3ffc00, 0x1e270000, A64_MOVE, VD | N, finish_fmov },
	{ 0xff3ffc00, 0x1e204000, A64_MOVE, VD | VN, finish_fmov },
	{ 0xbfe0fc00, 0x0ea01c00, A64_FLOAT, VD | VN, finish_vector_orr },
	{ 0xfffffc00, 0x1e7e0000, A64_FLOAT, D | FLAGS, NULL },    /* fjcvtzs */
	{ 0x7f26fc00, 0x1e220000, A64_FLOAT, VD | N, NULL },       /* scvtf, ucvtf */
	{ 0x7f27fc00, 0x1e270000, A64_FLOAT, VD | N, NULL },       /* fmov to the upper half */
	{ 0x7f20fc00, 0x1e200000, A64_FLOAT, D, NULL },            /* fcvtzs... */
	{ 0x7f260000, 0x1e020000, A64_FLOAT, VD | N, NULL },       /* scvtf, for fixed point */
	{ 0x7f200000, 0x1e000000, A64_FLOAT, D, NULL },            /* fcvtzs, for fixed point */
	{ 0xff203c00, 0x1e202000, A64_FLOAT, FLAGS, NULL },        /* fcmp */
	{ 0xff200c00, 0x1e200400, A64_FLOAT, COND | FLAGS, NULL }, /* fccmp */
	{ 0xff200c00, 0x1e200c00, A64_FLOAT, VD | COND, NULL },    /* fcsel */
	{ 0xbfe0ec00, 0x0e002c00, A64_FLOAT, D | VN, NULL },       /* smov, umov */
	{ 0xbfe0ec00, 0x0e000c00, A64_FLOAT, VD | N, NULL },       /* dup, ins */
	{ 0, 0, A64_FLOAT, VD, NULL },
};

/* Some of SVE's instructions write a general register, always Rd, and the flags. */
static const struct encoding scalable_vectors[] = {
	{ 0xe0000000, 0xe0000000, A64_SVE, STORES, NULL },
	{ 0x80000000, 0x80000000, A64_SVE, VD, NULL },
	{ 0, 0, A64_SVE, D_SP | FLAGS, NULL },
};

/* The matrix extension has the top bit set. */
static const struct encoding reserved[] = {
	{ 0x9e000000, 0x80000000, A64_UNKNOWN, 0, NULL },
	{ 0, 0, A64_UNDEFINED, 0, NULL },
};

static const struct encoding *const groups[] = {
	reserved,         reserved,        scalable_vectors,    reserved,
	loads_and_stores, with_registers,  loads_and_stores,    floats_and_vectors,
	with_immediates,  with_immediates, branches_and_system, branches_and_system,
	loads_and_stores, with_registers,  loads_and_stores,    floats_and_vectors,
};

static int operand(u32 number, bool is_general, bool may_be_sp, bool is_vector)
{
	if (is_vector)
		return (int)(ARM64_V0 + number);
	return may_be_sp ? (int)number : is_general ? reg_or_zero(number) : NO_REG;
}

static void set_operands(struct a64 *insn, u32 has)
{
	insn->rd = operand(field(insn, 0, 5), has & (D | D_IN), has & D_SP, has & VD);
	insn->rn = operand(field(insn, 5, 5), has & N, has & N_SP, has & VN);
	insn->rm = operand(field(insn, 16, 5), has & (M | M_OUT), false, false);
	insn->reads = regmask__of(insn->rn) | (has & D_IN ? regmask__of(insn->rd) : 0) |
		      (has & M ? regmask__of(insn->rm) : 0) |
		      (has & A ? regmask__of(reg_or_zero(field(insn, 10, 5))) : 0) |
		      (has & COND ? REGMASK_FLAGS : 0);
	insn->writes = (has & (D | D_SP) ? regmask__of(insn->rd) : 0) |
		       (has & M_OUT ? regmask__of(insn->rm) : 0) |
		       (has & FLAGS ? REGMASK_FLAGS : 0);
	insn->stores = has & STORES;
}

struct a64 a64__decode(u32 word, u64 addr)
{
	const struct encoding *row = groups[a64__bits(word, 25, 4)];
	struct a64 insn = { .word = word, .rd2 = NO_REG, .size = word >> 31 ? 8 : 4 };

	while ((word & row->mask) != row->value)
		row++;
	insn.op = row->op;
	set_operands(&insn, row->operands);
	if (row->finish)
		row->finish(&insn, addr);
	if (insn.op == A64_UNKNOWN || insn.op == A64_UNDEFINED) {
		insn.writes = REGMASK_ALL;
		insn.stores = true;
	}
	return insn;
}

bool a64__decode_at(struct code_span code, size_t at, struct a64 *insn)
{
	if (at >= code.size || code.size - at < A64_SIZE || (code.addr + at) % A64_SIZE)
		return false;
	*insn = a64__decode(a64__word(code.bytes + at), code.addr + at);
	return true;
}
