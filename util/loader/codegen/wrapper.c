// SPDX-License-Identifier: GPL-2.0-only
#include "loader/codegen/wrapper.h"

#include "loader/asm/splice.h"
#include "loader/codegen/arg-code.h"
#include "loader/codegen/branch-code.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/prefault-code.h"
#include "loader/codegen/sample-code.h"
#include "loader/codegen/span-code.h"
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

/* In a CPU's block. */
static s64 counters_offset(const struct wrapping *wrapping)
{
	return (s64)(sizeof(struct state_block) + wrapping->counters * sizeof(struct counters));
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
	emit_sum(code, FRAME_COUNTERS, FRAME_BLOCK, counters_offset(wrapping));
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

/* While the gate is closed, an entry still saves its call, so the return must close that. */
static void emit_drop_call(const struct wrapping *wrapping, struct insns *code)
{
	struct label done = { 0 };

	emit_span_claim(wrapping, code, SPAN_CALL, NULL, &done);
	emit_span_release(wrapping, code, SPAN_CALL);
	label__bind(&done, code);
}

/* Falls through if the program is to run. */
static void emit_admission(const struct wrapping *wrapping, struct insns *code)
{
	struct label leave = { 0 }, foreign = { 0 }, closed = { 0 }, admitted = { 0 };
	int is_target = wrapping__slot(wrapping, FRAME_IS_TARGET);
	/* Calls that are reported stay as they were when the gate closed. */
	bool joins_call = wrapping__joins_call(wrapping) && !wrapping->reports_calls;

	emit_find_counters(wrapping, code, &leave);
	/* A sampling event runs its program only for the target, and only while it is enabled. */
	if (wrapping->plan.attach != ATTACH_SAMPLING_EVENT) {
		emit_load_gate(code);
		if (wrapping->count_runs)
			emit_increment(code, FRAME_COUNTERS, COUNTER(runs));
		/* That is on a probe, whose verdict is the same for every closed gate. */
		if (!joins_call)
			emit_jump_if(code, BPF_JEQ, GATE, GATE_OFF, &leave);
		emit_scope_tests(wrapping, code,
				 wrapping->target.runs_for_others ? &foreign : &leave);
		emit_jump_if(code, BPF_JNE, GATE, GATE_ON, &closed);
	}
	emit_increment(code, FRAME_COUNTERS, COUNTER(hits));
	if (wrapping->target.runs_for_others)
		emit_store_imm(code, 8, FP, is_target, 1);
	emit_jump(code, &admitted);
	if (label__bind(&closed, code)) {
		if (joins_call)
			emit_drop_call(wrapping, code);
		emit_return(code, no_sample(wrapping));
	}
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

static void emit_join_call(const struct wrapping *wrapping, struct insns *code)
{
	struct label unmatched = { 0 }, done = { 0 };

	emit_span_claim(wrapping, code, SPAN_CALL, NULL, &unmatched);
	emit_jump(code, &done);
	label__bind(&unmatched, code);
	emit_const(code, R1, 0);
	emit_store(code, 8, FP, wrapping__span_slot(wrapping, SPAN_CALL), R1);
	emit_count_for_target(wrapping, code, COUNTER(unmatched));
	label__bind(&done, code);
}

/* Any task's hit may end a span of the target, and then counts as the target's. */
static void emit_adopt_hit(const struct wrapping *wrapping, struct insns *code)
{
	int is_target = wrapping__slot(wrapping, FRAME_IS_TARGET);
	struct label done = { 0 };

	emit_load(code, 8, R1, FP, is_target);
	emit_jump_if(code, BPF_JNE, R1, 0, &done);
	emit_increment(code, FRAME_COUNTERS, COUNTER(hits));
	emit_store_imm(code, 8, FP, is_target, 1);
	label__bind(&done, code);
}

/* If anything jumps to LABEL, that is counted and goes on to LEAVE. */
static void emit_count_at(const struct wrapping *wrapping, struct insns *code, struct label *label,
			  int counter, struct label *leave)
{
	if (!label__bind(label, code))
		return;
	emit_count_for_target(wrapping, code, counter);
	emit_jump(code, leave);
}

/* Falls through if the hit ends a span. The program sees no other hit. */
static void emit_join_span(const struct wrapping *wrapping, struct insns *code)
{
	struct label unchosen = { 0 }, unread = { 0 }, startless = { 0 }, leave = { 0 },
		     done = { 0 };

	if (wrapping->span.filter_chooses) {
		wrapping->query.emit_guess(wrapping, code, &unchosen, NULL);
		emit_sum(code, FRAME_BLOCK, FRAME_COUNTERS, -counters_offset(wrapping));
	}
	emit_span_claim(wrapping, code, SPAN_KEYED, &unread, &startless);
	if (wrapping->target.runs_for_others)
		emit_adopt_hit(wrapping, code);
	emit_jump(code, &done);
	emit_count_at(wrapping, code, &unchosen, COUNTER(unchosen), &leave);
	emit_count_at(wrapping, code, &unread, COUNTER(unread_keys), &leave);
	emit_count_at(wrapping, code, &startless, COUNTER(startless), &leave);
	label__bind(&leave, code);
	if (wrapping__joins_call(wrapping))
		emit_span_release(wrapping, code, SPAN_CALL);
	emit_return(code, no_sample(wrapping));
	label__bind(&done, code);
}

static void emit_release_spans(const struct wrapping *wrapping, struct insns *code)
{
	if (wrapping->plan.joins & JOIN_SPAN)
		emit_span_release(wrapping, code, SPAN_KEYED);
	if (wrapping__joins_call(wrapping))
		emit_span_release(wrapping, code, SPAN_CALL);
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
	/* The end of the epilogue closes the spans too, but these ways may not get there. */
	if (calls_unwinder || plan->emit == EMIT_KERNEL_SAMPLE)
		emit_release_spans(wrapping, code);
	if (calls_unwinder) {
		emit_load(code, 8, R1, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
		emit_map(code, R2, wrapping->maps.kept);
		emit_const(code, R3, 0);
		emit_call(code, BPF_FUNC_tail_call);
	}
	if (plan->emit == EMIT_KERNEL_SAMPLE)
		emit_return(code, 1);
	else if (calls_unwinder)
		emit_return(code, no_sample(wrapping));
}

static void emit_epilogue(const struct wrapping *wrapping, struct insns *code)
{
	struct label foreign = { 0 }, passed = { 0 }, done = { 0 };

	if (wrapping->target.runs_for_others && !(wrapping->plan.joins & JOIN_SPAN)) {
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
	if (wrapping->plan.emit == EMIT_SPAN_START) {
		emit_load(code, 8, FRAME_CTX, FP, wrapping__slot(wrapping, FRAME_SAVED_CTX));
		if (wrapping->plan.joins & JOIN_STACK_ID)
			emit_stack_id(wrapping, code);
		emit_span_start(wrapping, code, SPAN_KEYED, &done);
	} else if (!hook_plan__counts(&wrapping->plan)) {
		emit_keep(wrapping, code, &done);
	}
	label__bind(&done, code);
	if (wrapping__joins_call(wrapping))
		label__bind(&foreign, code);
	emit_release_spans(wrapping, code);
	emit_return(code, no_sample(wrapping));
	if (label__bind(&foreign, code))
		emit_return(code, foreign_verdict(wrapping));
}

/* Tells a query's body, in R2, whether the prefault program has dropped the hit already. */
static void emit_arguments_unless_dropped(const struct wrapping *wrapping, struct insns *code)
{
	struct label dropped = { 0 }, done = { 0 };

	emit_take_verdict(code, &dropped);
	emit_arguments(wrapping, code);
	emit_const(code, R2, 0);
	emit_jump(code, &done);
	label__bind(&dropped, code);
	emit_const(code, R2, 1);
	label__bind(&done, code);
}

void wrapping__place(struct wrapping *wrapping)
{
	wrapping->env.computed_offset =
		wrapping__struct_offset(wrapping) + (int)wrapping->by_name->computed_offset;
	for (enum span_kind kind = 0; kind < NR_SPAN_KINDS; kind++)
		wrapping->env.saved[kind] =
			(struct saved_values){ wrapping->stores[kind],
					       wrapping__span_slot(wrapping, kind) };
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
		emit_join_call(wrapping, prologue);
	else if (wrapping->env.probe && wrapping->env.probe->entry)
		emit_count_for_target(wrapping, prologue, COUNTER(entryless));
	if (wrapping->plan.joins & JOIN_SPAN)
		emit_join_span(wrapping, prologue);
	if (wrapping->takes_verdicts)
		emit_arguments_unless_dropped(wrapping, prologue);
	else if (wrapping->env.probe || wrapping->by_name->size)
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
 * But calls that are reported must have been counted, and are forgotten when the gate opens again.
 */
void wrapping__emit_entry(const struct wrapping *wrapping, struct insns *code)
{
	struct label leave = { 0 }, uncounted = { 0 };

	emit_start(wrapping, code);
	emit_find_counters(wrapping, code, &leave);
	emit_load_gate(code);
	emit_scope_tests(wrapping, code, wrapping->target.runs_for_others ? &uncounted : &leave);
	emit_jump_if(code, BPF_JNE, GATE, GATE_ON, wrapping->reports_calls ? &leave : &uncounted);
	emit_increment(code, FRAME_COUNTERS, COUNTER(hits));
	label__bind(&uncounted, code);
	if ((wrapping->plan.joins & JOIN_STACK_ID) && !emit_early_stack_id(wrapping, code))
		emit_stack_id(wrapping, code);
	emit_span_start(wrapping, code, SPAN_CALL, &leave);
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

	prefault.env.sleepable = prefault.is_prefault = true;
	emit_start(&prefault, code);
	emit_find_counters(&prefault, code, &leave);
	if (prefault.takes_verdicts)
		emit_store_imm(code, 8, FRAME_COUNTERS, COUNTER(dropped_for), 0);
	if (is_gated) {
		emit_load_gate(code);
		emit_jump_if(code, BPF_JNE, GATE, GATE_ON, &leave);
	}
	if (!prefault.target.runs_for_others || prefault.span.key)
		emit_scope_tests(&prefault, code, &leave);
	emit_prefault(&prefault, code, &leave);
	label__bind(&leave, code);
	emit_return(code, 1);
}
