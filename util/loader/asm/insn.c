// SPDX-License-Identifier: GPL-2.0-only
#include "loader/asm/insn.h"

#include "kernel/features.h"

void emit(struct insns *code, u8 opcode, enum insn_reg dst, enum insn_reg src, s16 off, s32 imm)
{
	array__add(code, (struct bpf_insn){ opcode, dst, src, off, imm });
}

void emit_alu(struct insns *code, u8 op, enum insn_reg dst, enum insn_reg src)
{
	emit(code, BPF_ALU64 | op | BPF_X, dst, src, 0, 0);
}

void emit_alu_imm(struct insns *code, u8 op, enum insn_reg dst, s32 imm)
{
	emit(code, BPF_ALU64 | op | BPF_K, dst, R0, 0, imm);
}

static void emit_wide(struct insns *code, enum insn_reg dst, u8 kind, u64 value)
{
	array__add(code, (struct bpf_insn){ INSN_LOAD_IMM64, dst, kind, 0, (s32)value });
	array__add(code, (struct bpf_insn){ .imm = (s32)(value >> 32) });
}

void emit_const(struct insns *code, enum insn_reg dst, s64 value)
{
	if (value == (s32)value)
		emit_alu_imm(code, BPF_MOV, dst, (s32)value);
	else
		emit_wide(code, dst, 0, value);
}

void emit_sum(struct insns *code, enum insn_reg dst, enum insn_reg src, s64 offset)
{
	if (offset != (s32)offset) {
		emit_const(code, dst, offset);
		emit_alu(code, BPF_ADD, dst, src);
		return;
	}
	emit_alu(code, BPF_MOV, dst, src);
	if (offset)
		emit_alu_imm(code, BPF_ADD, dst, (s32)offset);
}

void emit_map(struct insns *code, enum insn_reg dst, int map_fd)
{
	emit_wide(code, dst, BPF_PSEUDO_MAP_FD, (u32)map_fd);
}

void emit_map_value(struct insns *code, enum insn_reg dst, int map_fd)
{
	emit_wide(code, dst, BPF_PSEUDO_MAP_VALUE, (u32)map_fd);
}

static u8 width(u32 size)
{
	return size == 1 ? BPF_B : size == 2 ? BPF_H : size == 4 ? BPF_W : BPF_DW;
}

void emit_load(struct insns *code, u32 size, enum insn_reg dst, enum insn_reg base, int off)
{
	emit(code, BPF_LDX | BPF_MEM | width(size), dst, base, (s16)off, 0);
}

void emit_store(struct insns *code, u32 size, enum insn_reg base, int off, enum insn_reg src)
{
	emit(code, BPF_STX | BPF_MEM | width(size), base, src, (s16)off, 0);
}

void emit_store_imm(struct insns *code, u32 size, enum insn_reg base, int off, s32 imm)
{
	emit(code, BPF_ST | BPF_MEM | width(size), base, R0, (s16)off, imm);
}

void emit_increment(struct insns *code, enum insn_reg base, int off)
{
	emit_const(code, R1, 1);
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, base, R1, (s16)off, BPF_ADD);
}

void emit_set_bit(struct insns *code, enum insn_reg base, int off, size_t bit)
{
	emit_load(code, 8, R1, base, off);
	emit_const(code, R2, (s64)(1ULL << bit));
	emit_alu(code, BPF_OR, R1, R2);
	emit_store(code, 8, base, off, R1);
}

void emit_call(struct insns *code, enum bpf_func_id helper)
{
	emit(code, INSN_CALL, R0, R0, 0, helper);
}

void emit_read_string(struct insns *code, bool user_memory)
{
	struct label is_empty = { 0 }, done = { 0 };

	emit_call(code, user_memory ? BPF_FUNC_probe_read_user_str : BPF_FUNC_probe_read_str);
	/*
	 * Older kernels give 0 for an empty string in user memory. The verifier takes the other way
	 * first, and then finds this one covered by it.
	 */
	emit_jump_if(code, BPF_JEQ, R0, 0, &is_empty);
	emit_jump(code, &done);
	label__bind(&is_empty, code);
	emit_const(code, R0, 1);
	label__bind(&done, code);
}

void emit_use_task_stack(struct insns *code)
{
	struct label always = { 0 };

	/* The interpreter has no such stacks, and refuses a tail call beside subprograms. */
	if (!kernel__has(KERNEL_BPF_JIT))
		return;
	emit_const(code, R0, 0);
	emit_jump_if(code, BPF_JEQ, R0, 0, &always);
	emit_call(code, BPF_FUNC_tail_call);
	label__bind(&always, code);
}

void emit_return(struct insns *code, s32 value)
{
	emit_const(code, R0, value);
	emit(code, INSN_EXIT, R0, R0, 0, 0);
}

void emit_jump_if(struct insns *code, u8 op, enum insn_reg reg, s32 imm, struct label *to)
{
	size_t back = to->last ? code->nr + 1 - to->last : 0;

	code->overflow |= back > INSN_MAX_JUMP;
	emit(code, BPF_JMP | op | BPF_K, reg, R0, (s16)(code->overflow ? 0 : back), imm);
	to->last = code->nr;
}

void emit_jump(struct insns *code, struct label *to)
{
	emit_jump_if(code, BPF_JA, R0, 0, to);
}

size_t emit_loop(struct insns *code, int slot, s32 count)
{
	emit_const(code, R1, count);
	emit_store(code, 8, FP, slot, R1);
	return code->nr - 1;
}

void emit_loop_end(struct insns *code, int slot, size_t start)
{
	emit_load(code, 8, R1, FP, slot);
	emit_alu_imm(code, BPF_SUB, R1, 1);
	emit(code, BPF_JMP | BPF_JNE | BPF_K, R1, R0, (s16)(start - code->nr - 1), 0);
}

bool label__bind(struct label *label, struct insns *code)
{
	bool used = label->last != 0;

	while (label->last) {
		struct bpf_insn *jump = &code->v[label->last - 1];
		size_t distance = code->nr - label->last;

		label->last = jump->off ? label->last - jump->off : 0;
		code->overflow |= distance > INSN_MAX_JUMP;
		jump->off = (s16)distance;
	}
	return used;
}

void insn__find_successors(const struct bpf_insn *insn, size_t at, size_t next[2])
{
	next[0] = at + 1;
	next[1] = SIZE_MAX;
	if (insn->code == INSN_LOAD_IMM64)
		next[0]++;
	else if (insn->code == INSN_EXIT)
		next[0] = SIZE_MAX;
	else if (insn->code == (BPF_JMP | BPF_JA))
		next[0] += insn->off;
	else if (insn->code == (BPF_JMP32 | BPF_JA))
		next[0] += insn->imm;
	else if (insn->code != INSN_CALL &&
		 (BPF_CLASS(insn->code) == BPF_JMP || BPF_CLASS(insn->code) == BPF_JMP32))
		next[1] = at + 1 + insn->off;
}
