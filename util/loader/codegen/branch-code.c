// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/branch-code.h"

#include "loader/codegen/frame.h"
#include "loader/fixup/branches.h"

#define SNAPSHOT R8
#define ENTRIES ((int)offsetof(struct branch_snapshot, entries))

/* A mask bounds the CPU's number for the verifier, where a test would be a branch. */
static u32 cpu_mask(u32 nr_cpus)
{
	return ~0U >> __builtin_clz(nr_cpus);
}

size_t branch_code__map_size(u32 nr_cpus)
{
	return (cpu_mask(nr_cpus) + 1UL) * sizeof(struct branch_snapshot);
}

static void emit_find_snapshot(const struct wrapping *wrapping, struct insns *code)
{
	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_alu_imm(code, BPF_AND, R0, (s32)cpu_mask(wrapping->state->nr_cpus));
	emit_alu_imm(code, BPF_MUL, R0, sizeof(struct branch_snapshot));
	emit_map_value(code, SNAPSHOT, wrapping->maps.snapshots);
	emit_alu(code, BPF_ADD, SNAPSHOT, R0);
}

void emit_branch_snapshot(const struct wrapping *wrapping, struct insns *code)
{
	emit_find_snapshot(wrapping, code);
	emit_sum(code, R1, SNAPSHOT, ENTRIES);
	emit_const(code, R2, (s64)sizeof(struct branch_snapshot) - ENTRIES);
	emit_const(code, R3, 0);
	emit_call(code, BPF_FUNC_get_branch_snapshot);
	emit_store(code, 8, SNAPSHOT, 0, R0);
}

void emit_branch_members(const struct wrapping *wrapping, struct insns *code)
{
	const struct by_name *by_name = wrapping->by_name;
	int base = wrapping__struct_offset(wrapping);

	emit_find_snapshot(wrapping, code);
	if (by_name->nr_branches.size) {
		emit_load(code, 8, R1, SNAPSHOT, 0);
		emit(code, BPF_JMP | BPF_JLE | BPF_K, R1, R0, 1,
		     (s32)sizeof(struct branch_snapshot) - ENTRIES);
		emit_const(code, R1, 0);
		emit_alu_imm(code, BPF_DIV, R1, sizeof(struct perf_branch_entry));
		emit_store(code, by_name->nr_branches.size, FP,
			   base + (int)by_name->nr_branches.offset, R1);
	}
	if (by_name->branches.size) {
		emit_sum(code, R1, SNAPSHOT, ENTRIES);
		emit_store(code, 8, FP, base + (int)by_name->branches.offset, R1);
	}
}

void emit_branch_output(const struct wrapping *wrapping, struct insns *code)
{
	emit_find_snapshot(wrapping, code);
	emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
	emit_map(code, R2, wrapping->maps.branch_output);
	emit_const(code, R3, BPF_F_CURRENT_CPU);
	emit_alu(code, BPF_MOV, R4, SNAPSHOT);
	emit_const(code, R5, sizeof(struct branch_snapshot));
	emit_call(code, BPF_FUNC_perf_event_output);
}
