// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/wrapper.h"

#include "loader/asm/splice.h"
#include "loader/codegen/arg-code.h"
#include "loader/codegen/branch-code.h"
#include "loader/codegen/call-code.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/prefault-code.h"
#include "loader/codegen/sample-code.h"
#include "loader/codegen/stack-code.h"
#include "loader/shared/gate.h"

#define GATE R8
#define MAX_CGROUP_DEPTH 32

/* Of FETCH_STACK_SIZE, this is enough for all but long DWARF expressions and return probes. */
#define USUAL_SCRATCH 32

/* The verdict for a hit that is not the target's. A tracepoint's other users must still get it. */
static s32 foreign_verdict(const struct wrapping *wrapping)
{
	return wrapping->plan.attach == ATTACH_TRACEPOINT;
}

/* The verdict for a hit of the target when we want no sample of it from the kernel. */
static s32 no_sample(const struct wrapping *wrapping)
{
	return wrapping->plan.owns_record ? foreign_verdict(wrapping) : 0;
}

bool wrapping__fits(const struct wrapping *wrapping)
{
	return wrapping__struct_offset(wrapping) >= -CODE_STACK_SIZE;
}

static void emit_start(const struct wrapping *wrapping, struct insns *code)
{
	if (wrapping->env.probe && wrapping->env.probe->is_user)
		emit_use_task_stack(code);
	emit_alu(code, BPF_MOV, FRAME_CTX, R1);
}

/* Kernels differ in how much a chain of calls may have, so this loads a model of the two frames. */
static bool subprograms_fit(const struct wrapping *wrapping, enum bpf_prog_type type)
{
	__autoarray struct insns model = { 0 };
	struct wrapping usual = *wrapping;
	__autoclose int fd = -1;
	int lowest;

	usual.unused_scratch =
		usual.scratch > FETCH_STACK_SIZE ? 0 : FETCH_STACK_SIZE - USUAL_SCRATCH;
	lowest = wrapping__struct_offset(&usual);
	if (code__frame_size(-lowest) + wrapping->stack.subprograms <= CODE_STACK_SIZE)
		return true;
	emit_start(wrapping, &model);
	emit_store_imm(&model, 8, FP, lowest, 0);
	emit(&model, INSN_CALL, 0, BPF_PSEUDO_CALL, 0, 1);
	emit(&model, INSN_EXIT, 0, 0, 0, 0);
	emit_store_imm(&model, 8, FP, -(int)min(wrapping->stack.subprograms, (u32)CODE_STACK_SIZE),
		       0);
	emit_return(&model, 0);
	fd = bpf_prog_load(type, NULL, "GPL", model.v, model.nr, NULL);
	return fd >= 0;
}

enum stack_room body_stack__room_for_samples(const struct body_stack *use,
					     const struct by_name *by_name,
					     const struct probe_event *probe,
					     enum bpf_prog_type type)
{
	const struct wrapping building = {
		.plan = { .emit = EMIT_BUILT_SAMPLE, .owns_record = true },
		.env.probe = probe,
		.by_name = by_name,
		.stack = *use,
		.scratch = probe_event__fetch_stack(probe),
	};

	if (!wrapping__fits(&building))
		return STACK_ROOM_NONE;
	return subprograms_fit(&building, type) ? STACK_ROOM_ENOUGH : STACK_ROOM_DOUBTFUL;
}

/* Leaves the state's address in R1, this CPU's block in FRAME_BLOCK, and sets FRAME_COUNTERS. */
static void emit_find_counters(const struct wrapping *wrapping, struct insns *code,
			       struct label *impossible)
{
	const struct state *state = wrapping->state;

	emit_call(code, BPF_FUNC_get_smp_processor_id);
	emit_jump_if(code, BPF_JGE, R0, (s32)state->nr_cpus, impossible);
	emit_alu_imm(code, BPF_MUL, R0, (s32)state->block_size);
	emit_map_value(code, R1, state->fd);
	emit_sum(code, FRAME_BLOCK, R1, STATE_BLOCKS_OFFSET);
	emit_alu(code, BPF_ADD, FRAME_BLOCK, R0);
	emit_sum(code, FRAME_COUNTERS, FRAME_BLOCK,
		 (s64)(sizeof(struct state_block) + wrapping->counters * sizeof(struct counters)));
}

/* Follows emit_find_counters(). */
static void emit_load_gate(struct insns *code)
{
	struct label shared = { 0 };

	emit_load(code, 4, GATE, R1, STATE_GATE_OFFSET);
	emit_load(code, 8, R1, FRAME_COUNTERS, COUNTER(own_gate));
	emit_jump_if(code, BPF_JEQ, R1, 0, &shared);
	emit_sum(code, GATE, R1, -1);
	label__bind(&shared, code);
}

/* A sleepable program may not use a map of cgroups. */
static void emit_ancestor_test(u64 cgroup_id, struct insns *code, struct label *foreign)
{
	struct label inside = { 0 };

	for (int level = 0; level < MAX_CGROUP_DEPTH; level++) {
		emit_const(code, R1, level);
		emit_call(code, BPF_FUNC_get_current_ancestor_cgroup_id);
		emit_jump_if(code, BPF_JEQ, R0, 0, foreign);
		emit_const(code, R1, (s64)cgroup_id);
		emit_alu(code, BPF_XOR, R0, R1);
		emit_jump_if(code, BPF_JEQ, R0, 0, &inside);
	}
	emit_jump(code, foreign);
	label__bind(&inside, code);
}

static void emit_scope_tests(const struct wrapping *wrapping, struct insns *code,
			     struct label *foreign)
{
	if (wrapping->target.by_cpu) {
		emit_load(code, 8, R1, FRAME_BLOCK, offsetof(struct state_block, outside));
		emit_jump_if(code, BPF_JNE, R1, 0, foreign);
	}
	if (wrapping->target.by_mark) {
		emit_call(code, BPF_FUNC_get_current_pid_tgid);
		emit_alu_imm(code, BPF_AND, R0, SCOPE_NR_TIDS - 1);
		emit_map_value(code, R1, wrapping->maps.marks);
		emit_alu(code, BPF_ADD, R1, R0);
		emit_load(code, 1, R1, R1, 0);
		emit_jump_if(code, BPF_JLT, R1, wrapping->target.least_mark, foreign);
	}
	if (wrapping->target.by_cgroup && wrapping->env.sleepable) {
		emit_ancestor_test(wrapping->target.cgroup_id, code, foreign);
	} else if (wrapping->target.by_cgroup) {
		emit_map(code, R1, wrapping->maps.cgroup);
		emit_const(code, R2, 0);
		emit_call(code, BPF_FUNC_current_task_under_cgroup);
		emit_jump_if(code, BPF_JNE, R0, 1, foreign);
	}
}

/* Falls through if the program is to run. */
static void emit_admission(const struct wrapping *wrapping, struct insns *code)
{
	struct label leave = { 0 }, foreign = { 0 }, muted = { 0 }, admitted = { 0 };
	int is_target = wrapping__slot(wrapping, FRAME_IS_TARGET);

	emit_find_counters(wrapping, code, &leave);
	/* A sampling event runs its program only for the target, and only while it is enabled. */
	if (wrapping->plan.attach != ATTACH_SAMPLING_EVENT) {
		emit_load_gate(code);
		if (wrapping->count_runs)
			emit_increment(code, FRAME_COUNTERS, COUNTER(runs));
		emit_jump_if(code, BPF_JEQ, GATE, GATE_OFF, &leave);
		emit_scope_tests(wrapping, code,
				 wrapping->target.runs_for_others ? &foreign : &leave);
		emit_jump_if(code, BPF_JNE, GATE, GATE_ON, &muted);
	}
	emit_increment(code, FRAME_COUNTERS, COUNTER(hits));
	if (wrapping->target.runs_for_others)
		emit_store_imm(code, 8, FP, is_target, 1);
	emit_jump(code, &admitted);

	if (label__bind(&muted, code))
		emit_return(code, no_sample(wrapping));
	if (label__bind(&foreign, code)) {
		emit_store_imm(code, 8, FP, is_target, 0);
		emit_jump_if(code, BPF_JEQ, GATE, GATE_ON, &admitted);
	}
	label__bind(&leave, code);
	emit_return(code, foreign_verdict(wrapping));
	label__bind(&admitted, code);
}

static void emit_early_stack(const struct wrapping *wrapping, struct insns *code)
{
	struct label impossible = { 0 }, found = { 0 };

	if (!emit_early_stack_id(wrapping, code))
		return;
	emit_find_counters(wrapping, code, &impossible);
	emit_jump(code, &found);
	label__bind(&impossible, code);
	emit_return(code, no_sample(wrapping));
	label__bind(&found, code);
}

/* Falls through for the last hit of each period. As in perf, each CPU counts its own. */
static void emit_period_test(u64 period, struct insns *code, struct label *skipped)
{
	emit_const(code, R1, 1);
	emit(code, BPF_STX | BPF_ATOMIC | BPF_DW, FRAME_COUNTERS, R1, COUNTER(offered),
	     BPF_ADD | BPF_FETCH);
	emit_alu_imm(code, BPF_ADD, R1, 1);
	emit_const(code, R2, (s64)period);
	emit_alu(code, BPF_MOD, R1, R2);
	emit_jump_if(code, BPF_JNE, R1, 0, skipped);
}

/* For a hit that the program has passed. Falls through unless the kernel is to make a sample. */
static void emit_keep(const struct wrapping *wrapping, struct insns *code, struct label *done)
{
	const struct hook_plan *plan = &wrapping->plan;
	bool calls_unwinder = hook_plan__calls_unwinder(plan);

	emit_find_counters(wrapping, code, done);
	if (wrapping->period)
		emit_period_test(wrapping->period, code, done);
	emit_increment(code, FRAME_COUNTERS, COUNTER(passed));
	if ((plan->joins & JOIN_BRANCHES) && !hook_plan__counts(plan))
		emit_branch_output(wrapping, code);
	if (plan->emit == EMIT_BUILT_SAMPLE || plan->emit == EMIT_RECORD_COPY)
		emit_sample(wrapping, code);
	/* The end of the epilogue deletes the saved call too, but these ways may not get there. */
	if (wrapping__joins_call(wrapping) && (calls_unwinder || !plan->owns_record))
		emit_call_end(wrapping, code);
	if (calls_unwinder) {
		emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
		emit_map(code, R2, wrapping->maps.kept);
		emit_const(code, R3, 0);
		emit_call(code, BPF_FUNC_tail_call);
	}
	if (plan->emit == EMIT_KERNEL_SAMPLE)
		emit_return(code, 1);
}

static void emit_epilogue(const struct wrapping *wrapping, struct insns *code)
{
	struct label foreign = { 0 }, passed = { 0 }, done = { 0 };

	if (wrapping->target.runs_for_others) {
		emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_IS_TARGET));
		emit_jump_if(code, BPF_JEQ, R1, 0, &foreign);
	}
	/* Only 32 bits of the verdict count. */
	emit(code, BPF_ALU | BPF_MOV | BPF_X, R0, R0, 0, 0);
	emit_jump_if(code, BPF_JNE, R0, 0, &passed);
	emit_find_counters(wrapping, code, &done);
	emit_increment(code, FRAME_COUNTERS, COUNTER(filtered));
	emit_jump(code, &done);
	label__bind(&passed, code);
	if (wrapping->query.emit_row) {
		emit_load(code, 8, FRAME_CTX, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
		wrapping->query.emit_row(wrapping, code);
	}
	if (!hook_plan__counts(&wrapping->plan))
		emit_keep(wrapping, code, &done);
	label__bind(&done, code);
	if (wrapping__joins_call(wrapping)) {
		label__bind(&foreign, code);
		emit_call_end(wrapping, code);
	}
	emit_return(code, no_sample(wrapping));
	if (label__bind(&foreign, code))
		emit_return(code, foreign_verdict(wrapping));
}

void wrapping__place(struct wrapping *wrapping)
{
	const struct probe_event *probe = wrapping->env.probe;

	wrapping->env.computed_offset =
		wrapping__struct_offset(wrapping) + (int)wrapping->by_name->computed_offset;
	wrapping->env.saved[SPAN_CALL] =
		(struct saved_values){ probe ? probe->entry : NULL,
				       wrapping__slot(wrapping, FRAME_CALL) };
}

static void emit_both(const struct wrapping *wrapping, struct insns *prologue,
		      struct insns *epilogue)
{
	struct wrapping placed = *wrapping;

	wrapping__place(&placed);
	wrapping = &placed;
	emit_start(wrapping, prologue);
	if (wrapping->plan.joins & JOIN_BRANCHES)
		emit_branch_snapshot(wrapping, prologue);
	if (wrapping->bundle && wrapping->bundle->is_paired)
		emit_call_test(wrapping, prologue);
	emit_admission(wrapping, prologue);
	emit_early_stack(wrapping, prologue);
	if (wrapping__saves_ctx(wrapping))
		emit_store(prologue, 8, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX), FRAME_CTX);
	if (wrapping__joins_call(wrapping))
		emit_call_lookup(wrapping, prologue);
	else if (wrapping->env.probe && wrapping->env.probe->entry)
		emit_count_for_target(wrapping, prologue, COUNTER(entryless));
	if (wrapping->env.probe || wrapping->by_name->size)
		emit_arguments(wrapping, prologue);
	emit_alu(prologue, BPF_MOV, R1, FRAME_CTX);
	if (wrapping->plan.emit != EMIT_NOTHING)
		emit_epilogue(wrapping, epilogue);
	else
		emit_return(epilogue, 0);
}

/*
 * The top of the stack is scratch space for the fetches, and the slots lie below it. Subprograms
 * get what remains below those, so for their sake a first pass finds how much of that space is in
 * use.
 */
void wrapping__emit(const struct wrapping *wrapping, struct insns *prologue, struct insns *epilogue)
{
	struct wrapping packed = *wrapping;

	if (wrapping->stack.subprograms && !(wrapping->plan.joins & JOIN_STACK_ID)) {
		__autoarray struct insns trial = { 0 };

		emit_both(wrapping, &trial, &trial);
		packed.unused_scratch = wrapping__scratch(wrapping) -
					insns__stack_depth(&trial, wrapping__scratch(wrapping));
	}
	emit_both(&packed, prologue, epilogue);
}

/*
 * It saves the call even while the gate is closed. Otherwise a return could find an earlier call.
 */
void wrapping__emit_entry(const struct wrapping *wrapping, struct insns *code)
{
	struct label leave = { 0 }, uncounted = { 0 };

	emit_start(wrapping, code);
	emit_find_counters(wrapping, code, &leave);
	emit_load_gate(code);
	emit_scope_tests(wrapping, code, wrapping->target.runs_for_others ? &uncounted : &leave);
	emit_jump_if(code, BPF_JNE, GATE, GATE_ON, &uncounted);
	emit_increment(code, FRAME_COUNTERS, COUNTER(hits));
	label__bind(&uncounted, code);
	emit_call_entry(wrapping, code);
	label__bind(&leave, code);
	emit_return(code, 0);
}

void wrapping__emit_fire_counter(const struct wrapping *wrapping, struct insns *code)
{
	struct label leave = { 0 };

	emit_find_counters(wrapping, code, &leave);
	emit_increment(code, FRAME_COUNTERS, COUNTER(fired));
	label__bind(&leave, code);
	emit_return(code, 0);
}

void wrapping__emit_prefault(const struct wrapping *wrapping, bool is_gated, struct insns *code)
{
	struct wrapping prefault = *wrapping;
	struct label leave = { 0 };

	prefault.env.sleepable = true;
	emit_start(&prefault, code);
	emit_find_counters(&prefault, code, &leave);
	if (is_gated) {
		emit_load_gate(code);
		emit_jump_if(code, BPF_JNE, GATE, GATE_ON, &leave);
	}
	if (!prefault.target.runs_for_others)
		emit_scope_tests(&prefault, code, &leave);
	emit_prefault(&prefault, code, &leave);
	label__bind(&leave, code);
	emit_return(code, 1);
}
