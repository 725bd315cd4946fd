// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/list-code.h"

#define NR_LEFT WORKSPACE_FIELD(under)
#define POINTERS WORKSPACE_FIELD(top)
#define POSITION WORKSPACE_FIELD(position)
#define WORD WORKSPACE_FIELD(words[0])

static void emit_add(struct insns *code, int field, s32 value)
{
	emit_load(code, 8, R1, WORKSPACE, field);
	emit_alu_imm(code, BPF_ADD, R1, value);
	emit_store(code, 8, WORKSPACE, field, R1);
}

/* Falls through with the next pointer in R3. */
static void emit_next_word(struct insns *code, bool user_memory, struct label *ended,
			   struct label *cut)
{
	emit_load(code, 8, R1, WORKSPACE, NR_LEFT);
	emit_jump_if(code, BPF_JEQ, R1, 0, ended);
	emit_add(code, NR_LEFT, -1);
	emit_sum(code, R1, WORKSPACE, WORD);
	emit_const(code, R2, sizeof(u64));
	emit_load(code, 8, R3, WORKSPACE, POINTERS);
	emit_call(code, user_memory ? BPF_FUNC_probe_read_user : BPF_FUNC_probe_read);
	emit_jump_if(code, BPF_JNE, R0, 0, cut);
	emit_add(code, POINTERS, sizeof(u64));
	emit_load(code, 8, R3, WORKSPACE, WORD);
	emit_jump_if(code, BPF_JEQ, R3, 0, ended);
}

void emit_list(struct insns *code, bool user_memory, struct label *failed)
{
	size_t loop = emit_loop(code, WORKSPACE_COUNTER_SLOT, LIST_MAX_WORDS);
	struct label ended = { 0 }, cut = { 0 }, done = { 0 };

	emit_next_word(code, user_memory, &ended, &cut);
	emit_workspace_position(code, R1);
	emit_const(code, R2, WORKSPACE_MAX_PIECE);
	emit_read_string(code, user_memory);
	emit_jump_if(code, BPF_JSLE, R0, 0, &cut);
	emit_load(code, 8, R1, WORKSPACE, POSITION);
	emit_alu(code, BPF_ADD, R1, R0);
	emit_store(code, 8, WORKSPACE, POSITION, R1);
	/* No copy has room for more, and so none shows the NUL after a word that was cut. */
	emit_jump_if(code, BPF_JGE, R1, WORKSPACE_MAX_PIECE, &cut);
	emit_loop_end(code, WORKSPACE_COUNTER_SLOT, loop);
	emit_next_word(code, user_memory, &ended, &cut);
	label__bind(&cut, code);
	emit_load(code, 8, R1, WORKSPACE, POSITION);
	emit_jump_if(code, BPF_JEQ, R1, 0, failed);
	emit_load(code, 8, FETCH_LENGTH, WORKSPACE, POSITION);
	emit_alu_imm(code, BPF_XOR, FETCH_LENGTH, -1);
	emit_jump(code, &done);
	label__bind(&ended, code);
	emit_load(code, 8, FETCH_LENGTH, WORKSPACE, POSITION);
	label__bind(&done, code);
	emit_alu_imm(code, BPF_ADD, FETCH_RESULT, WORKSPACE_FIELD(text));
}
