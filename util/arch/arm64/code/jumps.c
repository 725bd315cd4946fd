// SPDX-License-Identifier: GPL-2.0-only
#include "arch/jumps.h"

#include "arch/arm64/code/a64.h"
#include "arch/arm64/code/back-walk.h"
#include "arch/landing-pads.h"

/* How many instructions back to look for a register's value, and for the check of an index. */
#define MAX_STEPS_TO_WRITER 512
#define MAX_STEPS_TO_CHECK 12
#define MAX_COPIES 4

enum condition {
	COND_HS = 2,
	COND_LO = 3,
	COND_HI = 8,
	COND_LS = 9,
};

bool arch__decode_jump(struct code_span code, size_t at, struct jump *jump)
{
	struct a64 insn;

	if (!a64__decode_at(code, at, &insn))
		return false;
	*jump = (struct jump){
		.size = A64_SIZE,
		.target = insn.op == A64_JUMP || insn.op == A64_BRANCH ? insn.target : 0,
		.is_computed = insn.op == A64_JUMP && insn.rn != NO_REG,
		.ends_flow = a64__ends_flow(&insn),
	};
	return true;
}

void arch__mark_far_targets(struct code_span code, bool is_fixed, const struct addr_marks *marks)
{
	const struct addr_marks copy = *marks;

	for (size_t at = -code.addr % A64_SIZE; at + A64_SIZE <= code.size; at += A64_SIZE) {
		u32 word = a64__word(code.bytes + at);

		if ((word & 0x1c000000) == 0x14000000)
			addr_marks__set(&copy, a64__branch_target(word, code.addr + at));
	}
	arch__mark_taken_addrs(code, is_fixed, marks);
}

/* No jump counts as short here: arch__mark_far_targets() marks them all. */
bool arch__may_hop_into(struct code_span code __maybe_unused, u64 first __maybe_unused,
			u64 last __maybe_unused)
{
	return false;
}

/* The offset of the first direct call, or else of the first jump or branch, to TARGET. */
static bool find_branch(struct code_span code, u64 target, bool is_call, size_t *found)
{
	for (size_t at = -code.addr % A64_SIZE; at + A64_SIZE <= code.size; at += A64_SIZE) {
		u32 word = a64__word(code.bytes + at);

		if (a64__branch_target(word, code.addr + at) == target &&
		    ((word & 0xfc000000) == 0x94000000) == is_call) {
			*found = at;
			return true;
		}
	}
	return false;
}

bool arch__may_jump_to(const u8 *code, size_t size, u64 addr, u64 target)
{
	size_t at;

	return find_branch((struct code_span){ code, size, addr }, target, false, &at);
}

bool arch__may_call(const u8 *code, size_t size, u64 addr, u64 target)
{
	size_t at;

	return find_branch((struct code_span){ code, size, addr }, target, true, &at);
}

bool arch__may_start_insn(struct code_span code, size_t at)
{
	return (code.addr + at) % A64_SIZE == 0;
}

/* A walk against the flow of control, along one of the paths that lead to an instruction. */
struct back_walk {
	struct code_span code;
	size_t at;
	struct a64 insn; /* the one at `at` */
	bool was_taken;  /* it is a branch, which the path takes */
};

static bool step_back(struct back_walk *walk)
{
	struct a64 *insn = &walk->insn;
	bool follows =
		a64__decode_at(walk->code, walk->at - A64_SIZE, insn) && !a64__ends_flow(insn);

	/* Padding may be reached by nothing, and a call may not return. */
	walk->was_taken = (!follows || insn->op == A64_NOP || insn->op == A64_CALL) &&
			  find_branch(walk->code, walk->code.addr + walk->at, false, &walk->at);
	if (walk->was_taken)
		return a64__decode_at(walk->code, walk->at, insn);
	walk->at -= A64_SIZE;
	return follows;
}

/* Moves to the instruction that gave REG its value, passing over copies. */
static bool find_writer(struct back_walk *walk, int reg)
{
	for (int i = 0; i < MAX_STEPS_TO_WRITER && regmask__of(reg) && step_back(walk); i++) {
		if (!regmask__has(walk->insn.writes, reg))
			continue;
		if (walk->insn.op != A64_MOVE)
			return walk->insn.rd == reg;
		reg = walk->insn.rn;
	}
	return false;
}

/* The address that REG holds before the walk's instruction; or 0. */
static u64 find_address(struct back_walk walk, int reg)
{
	s64 offset = 0;

	for (int i = 0; i < MAX_COPIES && find_writer(&walk, reg); i++) {
		if (walk.insn.op == A64_ADR || walk.insn.op == A64_ADRP)
			return walk.insn.target + offset;
		if (walk.insn.op != A64_ADD_IMM)
			break;
		offset += walk.insn.imm;
		reg = walk.insn.rn;
	}
	return 0;
}

u64 code_span__address_in(struct code_span code, size_t at, int reg)
{
	return find_address((struct back_walk){ .code = code, .at = at }, reg);
}

/* How many values "cmp INDEX, #N; b.hi default" lets through; 0 if there is no such check. */
static u32 find_bound(struct back_walk walk, int index)
{
	int extra = -1;

	for (int i = 0; i < MAX_STEPS_TO_CHECK && step_back(&walk); i++) {
		const struct a64 *insn = &walk.insn;

		if (insn->op == A64_BRANCH && (insn->reads & REGMASK_FLAGS)) {
			/* The lowest bit of a condition negates it. */
			u32 holds = a64__bits(insn->word, 0, 4) ^ !walk.was_taken;

			extra = holds == COND_LS ? 1 : holds == COND_LO ? 0 : -1;
		} else if (insn->writes & REGMASK_FLAGS) {
			if (extra >= 0 && insn->op == A64_ADD_IMM && insn->rn == index &&
			    insn->rd == NO_REG && insn->imm < 0)
				return (u32)(extra - insn->imm);
			extra = -1;
		}
		if (regmask__has(insn->writes, index) && insn->op != A64_MOVE)
			break;
		if (regmask__has(insn->writes, index))
			index = insn->rn;
	}
	return 0;
}

static bool describe_load(struct back_walk walk, struct table_layout *table)
{
	const struct a64 *load = &walk.insn;

	if (load->op != A64_LOAD || load->rm == NO_REG || 1 << load->shift != load->size)
		return false;
	table->addr = find_address(walk, load->rn);
	table->nr_entries = find_bound(walk, load->rm);
	table->entry_size = load->size;
	table->is_signed |= load->is_signed;
	return true;
}

/*
 * A switch loads a byte, a halfword or a word, and adds it to the address of a label:
 *
 *	gcc					clang
 *	ldrb	w1, [x1, w0, uxtw]		adr	x10, first_case
 *	adr	x2, after_jump			ldrb	w11, [x9, x8]
 *	add	x1, x2, w1, sxtb #2		add	x10, x10, x11, lsl #2
 *	br	x1				br	x10
 */
bool arch__is_table_jump(struct code_span code, size_t from __maybe_unused, size_t at,
			 struct table_layout *table)
{
	struct back_walk walk = { .code = code, .at = at };

	*table = (struct table_layout){ 0 };
	if (!a64__decode_at(code, at, &walk.insn) || !find_writer(&walk, walk.insn.rn))
		return false;
	if (walk.insn.op != A64_ADD_REG)
		return describe_load(walk, table) && table->entry_size == sizeof(u64) &&
		       table->addr;
	table->base = find_address(walk, walk.insn.rn);
	table->shift = walk.insn.shift;
	table->is_signed = walk.insn.is_signed;
	return table->base && find_writer(&walk, walk.insn.rm) && describe_load(walk, table) &&
	       table->entry_size < sizeof(u64);
}
