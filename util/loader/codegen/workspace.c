// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/workspace.h"

#include <bpf/bpf.h>

#define WORKSPACES_PER_CPU 4
#define KEY_SLOT (-8)
#define UNDER_SLOT (-24)

struct error *workspaces__create(u32 nr_cpus, int *fd)
{
	*fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "perf_bpf_text", sizeof(u32),
			     sizeof(struct workspace), nr_cpus * WORKSPACES_PER_CPU, NULL);
	return *fd < 0 ? error__errno("cannot create a map to put it together in") : NULL;
}

void emit_take_workspace(struct insns *code, const struct fetch_env *env, int holder,
			 struct label *failed)
{
	struct label taken = { 0 };
	size_t loop;

	emit_store(code, 8, FP, UNDER_SLOT, FETCH_LENGTH);
	loop = emit_loop(code, WORKSPACE_COUNTER_SLOT, WORKSPACES_PER_CPU);
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_alu_imm(code, BPF_MUL, R0, WORKSPACES_PER_CPU);
	emit_load(code, 8, R1, FP, WORKSPACE_COUNTER_SLOT);
	emit_alu(code, BPF_ADD, R0, R1);
	emit_alu_imm(code, BPF_SUB, R0, 1);
	emit_store(code, 8, FP, KEY_SLOT, R0);
	emit_map(code, R1, env->support->workspaces_fd);
	emit_sum(code, R2, FP, KEY_SLOT);
	emit_call(code, BPF_FUNC_map_lookup_elem);
	emit_jump_if(code, BPF_JEQ, R0, 0, failed);
	emit_const(code, R1, 1);
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, R0, R1, WORKSPACE_FIELD(is_taken), BPF_XCHG);
	emit_jump_if(code, BPF_JEQ, R1, 0, &taken);
	emit_loop_end(code, WORKSPACE_COUNTER_SLOT, loop);
	emit_jump(code, failed);
	label__bind(&taken, code);
	emit_store(code, 8, R0, WORKSPACE_FIELD(top), FETCH_RESULT);
	emit_alu(code, BPF_MOV, WORKSPACE, R0);
	emit_store(code, 8, FP, holder, WORKSPACE);
	emit_load(code, 8, R1, FP, UNDER_SLOT);
	emit_store(code, 8, WORKSPACE, WORKSPACE_FIELD(under), R1);
	emit_store_imm(code, 8, WORKSPACE, WORKSPACE_FIELD(errors), 0);
	emit_store_imm(code, 8, WORKSPACE, WORKSPACE_FIELD(position), 0);
}

void emit_free_workspace(struct insns *code, int holder)
{
	struct label done = { 0 };

	emit_load(code, 8, R1, FP, holder);
	emit_jump_if(code, BPF_JEQ, R1, 0, &done);
	emit_store_imm(code, 8, R1, WORKSPACE_FIELD(is_taken), 0);
	label__bind(&done, code);
}

void emit_workspace_position(struct insns *code, enum insn_reg to)
{
	emit_load(code, 8, to, WORKSPACE, WORKSPACE_FIELD(position));
	emit_alu_imm(code, BPF_AND, to, WORKSPACE_TEXT_SIZE - 1);
	emit_alu(code, BPF_ADD, to, WORKSPACE);
	emit_alu_imm(code, BPF_ADD, to, WORKSPACE_FIELD(text));
}
