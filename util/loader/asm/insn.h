/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_ASM_INSN_H
#define PERF_BPF_LOADER_ASM_INSN_H

/* An assembler for the BPF code that we put around a program. Arithmetic is 64-bit. */

#include <linux/bpf.h>

#include "base/array.h"
#include "base/compiler.h"

#define INSN_LOAD_IMM64 (BPF_LD | BPF_DW | BPF_IMM)
#define INSN_CALL (BPF_JMP | BPF_CALL)
#define INSN_EXIT (BPF_JMP | BPF_EXIT)
#define INSN_MAX_JUMP 32767

enum insn_reg {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	FP
};

struct insns {
	struct bpf_insn *v;
	size_t nr, cap;
	bool overflow; /* a jump was too long */
};

/* A place further on. A zeroed one is new; binding it makes it new again. */
struct label {
	size_t last; /* one more than the index of the last jump to it, whose `off` chains back */
};

void emit(struct insns *code, u8 opcode, enum insn_reg dst, enum insn_reg src, s16 off, s32 imm);
/* DST = DST OP SRC, or DST OP IMM, where OP is BPF_ADD, BPF_MOV and so on. */
void emit_alu(struct insns *code, u8 op, enum insn_reg dst, enum insn_reg src);
void emit_alu_imm(struct insns *code, u8 op, enum insn_reg dst, s32 imm);
void emit_const(struct insns *code, enum insn_reg dst, s64 value);
/* DST = SRC + OFFSET; they must differ. */
void emit_sum(struct insns *code, enum insn_reg dst, enum insn_reg src, s64 offset);
void emit_map(struct insns *code, enum insn_reg dst, int map_fd);
/* The address of the one value of an array map. */
void emit_map_value(struct insns *code, enum insn_reg dst, int map_fd);

/* SIZE is in bytes. */
void emit_load(struct insns *code, u32 size, enum insn_reg dst, enum insn_reg base, int off);
void emit_store(struct insns *code, u32 size, enum insn_reg base, int off, enum insn_reg src);
void emit_store_imm(struct insns *code, u32 size, enum insn_reg base, int off, s32 imm);
/* Adds 1, atomically, to a 64-bit word. Uses R1. */
void emit_increment(struct insns *code, enum insn_reg base, int off);

/* Sets a bit of a 64-bit word. Uses R1 and R2. */
void emit_set_bit(struct insns *code, enum insn_reg base, int off, size_t bit);

void emit_call(struct insns *code, enum bpf_func_id helper);
/* Copies the string at R3 to the R2 bytes at R1. R0 gets its size with its NUL, or an error. */
void emit_read_string(struct insns *code, bool user_memory);
/*
 * Starts every program that can run on a uprobe. From Linux 6.13 such a program gets one stack for
 * each CPU, although it can be preempted, and so would share its variables with other threads. The
 * kernel leaves a program on the task's stack if it holds a tail call, even one that cannot be
 * reached. Uses R0.
 */
void emit_use_task_stack(struct insns *code);
void emit_return(struct insns *code, s32 value);
/* Jumps if REG OP IMM, where OP is BPF_JEQ and so on. */
void emit_jump_if(struct insns *code, u8 op, enum insn_reg reg, s32 imm, struct label *to);
void emit_jump(struct insns *code, struct label *to);
/*
 * A loop that runs at most COUNT times, with its counter in the word at SLOT of the stack. The
 * first returns where the body starts, and the second goes back there or falls through. Both use
 * R1.
 */
size_t emit_loop(struct insns *code, int slot, s32 count);
void emit_loop_end(struct insns *code, int slot, size_t start);
/* Makes the jumps to LABEL land on the next instruction. False if there were none. */
bool label__bind(struct label *label, struct insns *code);

/* The indexes of what can run after INSN, whose own is AT, in its function; SIZE_MAX for none. */
void insn__find_successors(const struct bpf_insn *insn, size_t at, size_t next[2]);

#endif
