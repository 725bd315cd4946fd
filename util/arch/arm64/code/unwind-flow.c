// SPDX-License-Identifier: GPL-2.0-only
/*
 * At a return and at a function's entry, the frame is empty and the return address is in x30. From
 * those instructions the state of the frame spreads along the control flow, in both directions.
 *
 * Backwards comes first, as it needs no symbols to say where functions start. It also stops by
 * itself where a function that ends with a call of abort() seems to fall into the next: x30 cannot
 * be the return address just after a call. Forwards then reaches the code that never returns.
 */
#include "arch/arm64/code/unwind-flow.h"

#include "arch/arm64/unwind-insn.h"
#include "arch/unwind-gaps.h"
#include "base/array.h"

#define UNKNOWN INT32_MIN
#define MAX_FRAME_SIZE (1 << 29)
/* Each round carries the state through one more level of loops. */
#define MAX_ROUNDS 16
#define MAX_EPILOGUE_INSNS 16

/* The frame before an instruction runs. All four are in bytes below the CFA. */
struct frame_state {
	s32 sp, fp;       /* where those registers point; or UNKNOWN */
	s32 fp_at, lr_at; /* the caller's values; or UNWIND_IN_REG or UNWIND_IS_LOST */
};

struct frame_flow {
	struct frame_insn *insns;
	struct frame_state *states;
	size_t nr;
	bool has_changed;
};

static const struct frame_state empty_frame = { 0, UNKNOWN, UNWIND_IN_REG, UNWIND_IN_REG };
static const struct frame_state no_state = { UNKNOWN, UNKNOWN, UNWIND_IS_LOST, UNWIND_IS_LOST };

static bool is_known(const struct frame_state *state)
{
	return (state->sp != UNKNOWN || state->fp != UNKNOWN) && state->lr_at >= 0;
}

static s32 plus(s32 depth, s32 amount)
{
	return depth == UNKNOWN || abs(depth + amount) > MAX_FRAME_SIZE ? UNKNOWN : depth + amount;
}

/* The place of the word at sp + OFFSET. */
static s32 place_of(s32 sp, s32 offset)
{
	return plus(sp, -offset) > 0 ? sp - offset : UNWIND_IS_LOST;
}

/* A value that is needed in its register is at PLACE on the other side of an instruction. */
static void leave_reg(s32 *at, s32 place)
{
	if (*at == UNWIND_IN_REG)
		*at = place;
}

/* The reverse, for a value that is at PLACE. */
static void enter_reg(s32 *at, s32 place)
{
	if (*at == place && place != UNWIND_IS_LOST)
		*at = UNWIND_IN_REG;
}

/* An overwritten register says nothing about the other side of the instruction. */
static void forget(struct frame_state *state, u8 regs)
{
	if (regs & FRAME_REG_SP)
		state->sp = UNKNOWN;
	if (regs & FRAME_REG_FP) {
		state->fp = UNKNOWN;
		leave_reg(&state->fp_at, UNWIND_IS_LOST);
	}
	if (regs & FRAME_REG_LR)
		leave_reg(&state->lr_at, UNWIND_IS_LOST);
}

/* STATE's sp is the one before the instruction. */
static void transfer(struct frame_state *state, const struct frame_insn *insn, bool to_stack)
{
	void (*move)(s32 * at, s32 place) = to_stack ? leave_reg : enter_reg;

	if (insn->regs & FRAME_REG_FP)
		move(&state->fp_at, place_of(state->sp, insn->fp_at));
	if (insn->regs & FRAME_REG_LR)
		move(&state->lr_at, place_of(state->sp, insn->lr_at));
	if ((insn->regs & FRAME_REG_FP) && insn->op == FRAME_OP_LOAD)
		state->fp = UNKNOWN;
}

static struct frame_state state_before(const struct frame_insn *insn, struct frame_state state)
{
	switch (insn->op) {
	case FRAME_OP_MOVE_SP:
	case FRAME_OP_LOAD:
	case FRAME_OP_STORE:
		state.sp = plus(state.sp, insn->amount);
		transfer(&state, insn, insn->op == FRAME_OP_LOAD);
		break;
	case FRAME_OP_SET_FP:
		if (state.fp != UNKNOWN)
			state.sp = plus(state.fp, insn->amount);
		forget(&state, FRAME_REG_FP);
		break;
	case FRAME_OP_SET_SP:
		if (state.sp != UNKNOWN)
			state.fp = plus(state.sp, insn->amount);
		state.sp = UNKNOWN;
		break;
	default:
		forget(&state, insn->op == FRAME_OP_CALL ? FRAME_REG_LR : insn->regs);
	}
	return state;
}

static struct frame_state state_after(const struct frame_insn *insn, struct frame_state state)
{
	struct frame_state old = state;

	switch (insn->op) {
	case FRAME_OP_MOVE_SP:
	case FRAME_OP_LOAD:
	case FRAME_OP_STORE:
		/* A load from any other place loses the value that was in the register. */
		forget(&state, insn->op == FRAME_OP_LOAD ? insn->regs : 0);
		transfer(&state, insn, insn->op == FRAME_OP_STORE);
		state.sp = plus(state.sp, -insn->amount);
		break;
	case FRAME_OP_SET_FP:
		forget(&state, FRAME_REG_FP);
		state.fp = plus(old.sp, -insn->amount);
		break;
	case FRAME_OP_SET_SP:
		state.sp = plus(old.fp, -insn->amount);
		break;
	default:
		forget(&state, insn->op == FRAME_OP_CALL ? FRAME_REG_LR : insn->regs);
	}
	return state;
}

static bool falls_through(const struct frame_insn *insn)
{
	return insn->op <= FRAME_OP_BRANCH && !insn->never_returns;
}

static bool is_direct_call(const struct frame_insn *insn)
{
	return insn->op == FRAME_OP_CALL && insn->amount;
}

static bool has_target(const struct frame_insn *insn)
{
	return insn->op == FRAME_OP_BRANCH || insn->op == FRAME_OP_JUMP;
}

/* It may be past the end. */
static size_t target_of(const struct frame_flow *flow, size_t index)
{
	return index + flow->insns[index].amount / 4;
}

static bool has_state(const struct frame_flow *flow, size_t index)
{
	return index < flow->nr && is_known(&flow->states[index]);
}

static void offer(struct frame_flow *flow, size_t index, struct frame_state state)
{
	if (index < flow->nr && !has_state(flow, index) && is_known(&state)) {
		flow->states[index] = state;
		flow->has_changed = true;
	}
}

static void spread_backwards(struct frame_flow *flow)
{
	for (size_t i = flow->nr; i--;) {
		const struct frame_insn *insn = &flow->insns[i];

		if (has_state(flow, i))
			continue;
		if (falls_through(insn) && has_state(flow, i + 1))
			offer(flow, i, state_before(insn, flow->states[i + 1]));
		if (has_target(insn) && has_state(flow, target_of(flow, i)))
			offer(flow, i, flow->states[target_of(flow, i)]);
	}
}

static void spread_forwards(struct frame_flow *flow)
{
	for (size_t i = 0; i < flow->nr; i++) {
		const struct frame_insn *insn = &flow->insns[i];

		if (!has_state(flow, i))
			continue;
		if (falls_through(insn) && !has_state(flow, i + 1))
			offer(flow, i + 1, state_after(insn, flow->states[i]));
		if (has_target(insn))
			offer(flow, target_of(flow, i), flow->states[i]);
	}
}

static void settle(struct frame_flow *flow, void (*spread)(struct frame_flow *flow))
{
	flow->has_changed = true;
	for (int round = 0; flow->has_changed && round < MAX_ROUNDS; round++) {
		flow->has_changed = false;
		spread(flow);
	}
}

/* Whether the jump at INDEX comes straight after a pop of x30, or a load of the frame record. */
static bool is_tail_call(const struct frame_flow *flow, size_t index)
{
	for (size_t i = index; i-- && index - i <= MAX_EPILOGUE_INSNS;) {
		const struct frame_insn *insn = &flow->insns[i];

		if (insn->op == FRAME_OP_LOAD && (insn->regs & FRAME_REG_LR) &&
		    (insn->amount > 0 || (insn->regs & FRAME_REG_FP)))
			return true;
		if (insn->op >= FRAME_OP_CALL)
			break;
	}
	return false;
}

/* Whether the instruction at INDEX pushes x30, with no change to sp before it in its block. */
static bool starts_frame(const struct frame_flow *flow, size_t index)
{
	const struct frame_insn *insn = &flow->insns[index];

	if (insn->op != FRAME_OP_STORE || !(insn->regs & FRAME_REG_LR) || insn->amount >= 0)
		return false;
	while (index-- && flow->insns[index].op < FRAME_OP_CALL) {
		if (flow->insns[index].op > FRAME_OP_SIGN)
			return false;
	}
	return true;
}

/* Apart from returns, the frame is empty at what is called, at a prologue and at a tail call. */
static void mark_empty_frames(struct frame_flow *flow)
{
	for (size_t i = 0; i < flow->nr; i++) {
		const struct frame_insn *insn = &flow->insns[i];
		bool leaves = insn->op == FRAME_OP_JUMP_TO_REG ||
			      (insn->op == FRAME_OP_JUMP && target_of(flow, i) >= flow->nr);

		if (is_direct_call(insn))
			offer(flow, target_of(flow, i), empty_frame);
		if (insn->op == FRAME_OP_SIGN || starts_frame(flow, i) ||
		    (leaves && is_tail_call(flow, i)))
			offer(flow, i, empty_frame);
	}
}

/* What is left to jump out of this code is a function that does nothing but a tail call. */
static void mark_exits(struct frame_flow *flow)
{
	for (size_t i = 0; i < flow->nr; i++) {
		if (flow->insns[i].op == FRAME_OP_JUMP && target_of(flow, i) >= flow->nr)
			offer(flow, i, empty_frame);
	}
}

static int compare_targets(const void *a, const void *b)
{
	return compare(*(const size_t *)a, *(const size_t *)b);
}

/* A function that is called just before another's entry never returns, wherever it is called. */
static void mark_dead_ends(struct frame_flow *flow)
{
	__autoarray ARRAY(size_t) targets = { 0 };

	for (size_t i = 0; i < flow->nr; i++) {
		if (is_direct_call(&flow->insns[i]) && has_state(flow, i + 1) &&
		    flow->states[i + 1].lr_at == UNWIND_IN_REG)
			array__add(&targets, target_of(flow, i));
	}
	array__sort(&targets, compare_targets);
	for (size_t i = 0; targets.nr && i < flow->nr; i++) {
		size_t target = target_of(flow, i);

		if (is_direct_call(&flow->insns[i]) &&
		    bsearch(&target, targets.v, targets.nr, sizeof(target), compare_targets))
			flow->insns[i].never_returns = true;
	}
}

static void start_from_returns(struct frame_flow *flow)
{
	for (size_t i = 0; i < flow->nr; i++)
		flow->states[i] = flow->insns[i].op == FRAME_OP_RETURN ? empty_frame : no_state;
	settle(flow, spread_backwards);
}

static struct unwind_rule rule_of(const struct frame_state *state)
{
	struct unwind_rule rule = { .offset = state->sp != UNKNOWN ? state->sp : state->fp,
				    .kind = UNWIND_OFFSET,
				    .reg = state->sp != UNKNOWN ? UNWIND_SP : UNWIND_FP };

	if (!is_known(state) || rule.offset < 0)
		return (struct unwind_rule){ .kind = UNWIND_NO_RULE };
	unwind_rule__set_slots(&rule, state->fp_at, state->lr_at);
	return rule.extra_slot == UNWIND_SLOT_LOST ?
		       (struct unwind_rule){ .kind = UNWIND_NO_RULE } :
		       rule;
}

struct unwind_rule *arm64__derive_rules(const u8 *code, size_t nr, bool is_function)
{
	__autofree struct frame_insn *insns = xcalloc(nr, sizeof(*insns));
	__autofree struct frame_state *states = xcalloc(nr, sizeof(*states));
	struct unwind_rule *rules = xcalloc(nr, sizeof(*rules));
	struct frame_flow flow = { .insns = insns, .states = states, .nr = nr };

	for (size_t i = 0; i < nr; i++)
		insns[i] = frame_insn__at(code, i);
	start_from_returns(&flow);
	mark_dead_ends(&flow);
	start_from_returns(&flow);
	if (is_function)
		offer(&flow, 0, empty_frame);
	mark_empty_frames(&flow);
	settle(&flow, spread_backwards);
	settle(&flow, spread_forwards);
	mark_exits(&flow);
	/* Only a jump table leads to the cases of a switch, but they lead to code that is known. */
	settle(&flow, spread_backwards);
	for (size_t i = 0; i < nr; i++)
		rules[i] = rule_of(&states[i]);
	return rules;
}

bool arm64__keeps_frame_records(const u8 *code, size_t nr)
{
	size_t nr_saves = 0, nr_records = 0;

	for (size_t i = 0; i < nr; i++) {
		struct frame_insn insn = frame_insn__at(code, i);

		nr_saves += insn.op == FRAME_OP_STORE && (insn.regs & FRAME_REG_LR);
		nr_records += insn.op == FRAME_OP_SET_FP;
	}
	/* x30 is also stored where a function has run out of other registers. */
	return 4 * nr_records >= 3 * nr_saves;
}
