// SPDX-License-Identifier: GPL-2.0-only
/*
 * A string is read in pieces, so that a long one needs little stack and a test can stop early. Each
 * side of a test has a reader on the stack, below the part that the fetches use.
 */
#include "loader/query/filter-code.h"

#include "kernel/procfs.h"
#include "loader/codegen/copy-code.h"
#include "loader/codegen/frame.h"
#include "loader/codegen/hit-code.h"
#include "loader/codegen/workspace.h"

#define PIECE 64
#define MAX_PIECES (FILTER_MAX_TEXT / PIECE)
#define GLOB_STATE R9

/* The layout of a reader. */
struct text_reader {
	u64 address, left;
	char piece[PIECE + 8];
};

struct filter_emitter {
	const struct wrapping *wrapping;
	struct insns *code;
	const struct glob_maps *globs;
	bool is_guess;
	struct label *unread; /* for a guess; or NULL */
};

/* One side of a test. */
struct text_side {
	size_t index;
	const struct probe_arg *arg;
	int reader;    /* where on the stack */
	u32 copy_size; /* below that; or 0 if it is read where it is */
	int holder;    /* or, for one that is assembled, the word with its workspace; else 0 */
};

/* Where a test goes on. It never falls through. */
struct targets {
	struct label *yes, *no;
	bool is_negated; /* the filter is likelier to hold by way of `no` */
};

#define READER(side, member) ((side)->reader + (int)offsetof(struct text_reader, member))

/* ABOVE is how much of the stack is in use, and grows. */
static struct text_side side_of(const struct probe_event *event, const struct query_value *value,
				u32 *above)
{
	struct text_side side = { .index = query_value__index(value, event) };

	side.arg = &event->args.v[side.index];
	if (fetch__uses(&event->sites.v[0].fetches[side.index], FETCH_COMM))
		side.copy_size = TASK_COMM_LEN;
	*above += sizeof(struct text_reader);
	side.reader = -(int)*above;
	*above += side.copy_size;
	if (value_type__is_assembled(side.arg->type)) {
		*above += sizeof(u64);
		side.holder = -(int)*above;
	}
	return side;
}

u32 filter__stack_size(const struct filter *filter, const struct probe_event *event)
{
	u32 size = probe_event__fetch_stack(event);

	if (!filter || filter->kind == TEST_NUMBER)
		return size;
	if (filter->kind < TEST_NUMBER)
		return max(filter__stack_size(filter->parts[0], event),
			   filter__stack_size(filter->parts[1], event));
	side_of(event, &filter->value, &size);
	if (filter->kind == TEST_TEXTS)
		side_of(event, &filter->other, &size);
	return size;
}

/* Jumps if REG OP OTHER. */
static void emit_jump_by(struct insns *code, u8 op, enum insn_reg reg, enum insn_reg other,
			 struct label *to)
{
	emit_jump_if(code, op, reg, 0, to);
	code->v[code->nr - 1].code |= BPF_X;
	code->v[code->nr - 1].src_reg = other;
}

/* Jumps if REG OP VALUE. Uses R2. */
static void emit_compare(struct insns *code, u8 op, enum insn_reg reg, u64 value, struct label *to)
{
	emit_const(code, R2, (s64)value);
	emit_jump_by(code, op, reg, R2, to);
}

static void emit_number_test(const struct filter_emitter *out, const struct filter *test,
			     struct targets targets, struct label *failed)
{
	static const u8 jumps[][2] = {
		[EXPR_EQ] = { BPF_JEQ, BPF_JEQ },        [EXPR_NE] = { BPF_JNE, BPF_JNE },
		[EXPR_LT] = { BPF_JLT, BPF_JSLT },       [EXPR_LE] = { BPF_JLE, BPF_JSLE },
		[EXPR_GT] = { BPF_JGT, BPF_JSGT },       [EXPR_GE] = { BPF_JGE, BPF_JSGE },
		[EXPR_BIT_AND] = { BPF_JSET, BPF_JSET },
	};

	(out->is_guess ? emit_hit_fetch : emit_hit_value)(
		out->wrapping, out->code,
		query_value__index(&test->value, out->wrapping->env.probe), failed);
	emit_compare(out->code, jumps[test->op][test->value.arg.type.kind == VALUE_SIGNED],
		     FETCH_RESULT, test->number, targets.yes);
	emit_jump(out->code, targets.no);
}

static void emit_clear_piece(struct insns *code, const struct text_side *side)
{
	for (int at = 0; at < PIECE + 8; at += 8)
		emit_store_imm(code, 8, FP, READER(side, piece) + at, 0);
}

/* A list is tested as its words with blanks between them, so its last NUL does not count. */
static void emit_drop_last_byte(struct insns *code)
{
	emit_alu(code, BPF_MOV, R1, FETCH_LENGTH);
	emit_alu_imm(code, BPF_NEG, R1, 0);
	emit_alu_imm(code, BPF_RSH, R1, 63);
	emit_alu(code, BPF_SUB, FETCH_LENGTH, R1);
}

/* The top bit of a byte in R2 is clear only where the piece has a NUL, and a blank is 0x80 >> 2. */
static void emit_blank_nuls(struct insns *code, const struct text_side *side)
{
	emit_const(code, R3, 0x7f7f7f7f7f7f7f7f);
	for (int at = 0; at < PIECE; at += 8) {
		emit_load(code, 8, R1, FP, READER(side, piece) + at);
		emit_alu(code, BPF_MOV, R2, R1);
		emit_alu(code, BPF_AND, R2, R3);
		emit_alu(code, BPF_ADD, R2, R3);
		emit_alu(code, BPF_OR, R2, R1);
		emit_alu(code, BPF_OR, R2, R3);
		emit_alu_imm(code, BPF_XOR, R2, -1);
		emit_alu_imm(code, BPF_RSH, R2, 2);
		emit_alu(code, BPF_OR, R1, R2);
		emit_store(code, 8, FP, READER(side, piece) + at, R1);
	}
}

static void emit_open(const struct filter_emitter *out, const struct text_side *side,
		      struct label *failed, struct label *unread)
{
	int copy = side->reader - (int)side->copy_size;
	struct insns *code = out->code;

	if (!side->copy_size) {
		emit_hit_value(out->wrapping, code, side->index, failed);
		if (side->holder)
			emit_assemble(code, &out->wrapping->env, side->arg->type, side->holder,
				      failed);
	} else {
		for (u32 at = 0; at < side->copy_size; at += 8)
			emit_store_imm(code, 8, FP, copy + (int)at, 0);
		emit_hit_copy(out->wrapping, code, side->index, FP, copy, side->copy_size, failed);
		emit_sum(code, FETCH_RESULT, FP, copy);
	}
	emit_store(code, 8, FP, READER(side, address), FETCH_RESULT);
	if (value_type__is_counted(side->arg->type)) {
		/* Of a copy that was cut, the start will do if it is more than any test looks at.
		 */
		emit_jump_if(code, BPF_JGT, FETCH_LENGTH, ~(FILTER_MAX_TEXT + 2), unread);
		emit_alu(code, BPF_MOV, R1, FETCH_LENGTH);
		emit_alu_imm(code, BPF_ARSH, R1, 63);
		emit_alu(code, BPF_XOR, FETCH_LENGTH, R1);
		if (side->arg->style.display == SHOW_LIST)
			emit_drop_last_byte(code);
	} else {
		emit_const(code, FETCH_LENGTH, (s64)side->arg->style.max_length ?: INT32_MAX);
	}
	emit_store(code, 8, FP, READER(side, left), FETCH_LENGTH);
	/* The verifier wants what a read of no fixed size goes to to be written first. */
	if (value_type__is_counted(side->arg->type) || side->arg->style.max_length)
		emit_clear_piece(code, side);
}

/* Leaves the number of its characters in FETCH_RESULT. If that is not PIECE, the string has ended.
 */
static void emit_read_piece(struct insns *code, const struct text_side *side, struct label *unread)
{
	bool is_counted = value_type__is_counted(side->arg->type);
	bool is_user =
		side->arg->type.kind == VALUE_USER_STRING && !side->copy_size && !side->holder;
	struct label is_last = { 0 }, done = { 0 };

	emit_load(code, 8, FETCH_RESULT, FP, READER(side, left));
	emit_jump_if(code, BPF_JEQ, FETCH_RESULT, 0, &done);
	emit_alu(code, BPF_MOV, R1, FETCH_RESULT);
	emit_jump_if(code, BPF_JLE, FETCH_RESULT, PIECE, &is_last);
	emit_const(code, FETCH_RESULT, PIECE);
	label__bind(&is_last, code);
	emit_alu(code, BPF_SUB, R1, FETCH_RESULT);
	emit_store(code, 8, FP, READER(side, left), R1);
	/*
	 * The verifier forgets the range of a word when a byte of it is written. Otherwise
	 * Linux 6.1 goes through the next piece once for each range that the pieces before it can
	 * leave.
	 */
	if (is_counted) {
		emit_load(code, 1, R1, FP, READER(side, left) + 1);
		emit_store(code, 1, FP, READER(side, left) + 1, R1);
	}
	emit_load(code, 8, R3, FP, READER(side, address));
	emit_sum(code, R1, R3, PIECE);
	emit_store(code, 8, FP, READER(side, address), R1);
	emit_sum(code, R1, FP, READER(side, piece));
	emit_sum(code, R2, FETCH_RESULT, !is_counted);
	if (is_counted) {
		emit_call(code, is_user ? BPF_FUNC_probe_read_user : BPF_FUNC_probe_read);
		emit_jump_if(code, BPF_JNE, R0, 0, unread);
		if (side->arg->style.display == SHOW_LIST)
			emit_blank_nuls(code, side);
	} else {
		emit_read_string(code, is_user);
		emit_jump_if(code, BPF_JSLE, R0, 0, unread);
		emit_sum(code, FETCH_RESULT, R0, -1);
	}
	label__bind(&done, code);
}

static void emit_equal_test(struct insns *code, const struct text_side *side,
			    const struct strbuf *text, struct targets targets, struct label *unread)
{
	if (value_type__is_counted(side->arg->type)) {
		emit_load(code, 8, R1, FP, READER(side, left));
		emit_jump_if(code, BPF_JNE, R1, (s32)text->len, targets.no);
	}
	for (size_t at = 0; at <= text->len; at += sizeof(u64)) {
		size_t len = min(text->len - at, sizeof(u64));
		u64 word = 0;

		if (at % PIECE == 0) {
			emit_read_piece(code, side, unread);
			emit_jump_if(code, BPF_JNE, FETCH_RESULT,
				     (s32)min(text->len - at, (size_t)PIECE), targets.no);
		}
		if (!len)
			break;
		/* The bytes after the end do not count. */
		memcpy(&word, text->data + at, len);
		emit_load(code, 8, R1, FP, READER(side, piece) + (int)(at % PIECE));
		emit_alu_imm(code, BPF_LSH, R1, (s32)(64 - 8 * len));
		emit_compare(code, BPF_JNE, R1, word << (64 - 8 * len), targets.no);
	}
	emit_jump(code, targets.yes);
}

/* The count of the pieces is in the fetches' stack. */
#define PIECES_SLOT (-16)

static void emit_glob_test(struct insns *code, const struct text_side *side, const char *pattern,
			   int glob_fd, struct targets targets, struct label *unread)
{
	bool is_counted = value_type__is_counted(side->arg->type);
	struct label end = { 0 };
	struct glob glob;
	size_t loop;

	error__delete(glob__compile(&glob, pattern));
	emit_const(code, GLOB_STATE, 1);
	loop = emit_loop(code, PIECES_SLOT, MAX_PIECES);
	emit_read_piece(code, side, unread);
	emit_jump_if(code, BPF_JEQ, FETCH_RESULT, 0, &end);
	emit_map_value(code, R4, glob_fd);
	emit_const(code, R5, (s64)glob.stars);
	for (int i = 0; i < PIECE; i++) {
		emit_load(code, 1, R1, FP, READER(side, piece) + i);
		if (is_counted)
			emit_jump_if(code, BPF_JLE, FETCH_RESULT, i, &end);
		else
			emit_jump_if(code, BPF_JEQ, R1, 0, &end);
		emit_alu_imm(code, BPF_LSH, R1, 3);
		emit_alu(code, BPF_ADD, R1, R4);
		emit_load(code, 8, R1, R1, 0);
		emit_alu(code, BPF_MOV, R2, GLOB_STATE);
		emit_alu_imm(code, BPF_LSH, R2, 1);
		emit_alu(code, BPF_AND, R1, R2);
		emit_alu(code, BPF_AND, GLOB_STATE, R5);
		emit_alu(code, BPF_OR, GLOB_STATE, R1);
	}
	/* The rest of a long string cannot matter once nothing matches, or a last star does. */
	emit_jump_if(code, BPF_JEQ, GLOB_STATE, 0, &end);
	emit_compare(code, BPF_JSET, GLOB_STATE, glob.final & glob.stars, &end);
	emit_loop_end(code, PIECES_SLOT, loop);
	/* If anything is left, the string is too long for us to know the answer. */
	emit_load(code, 8, R1, FP, READER(side, left));
	emit_jump_if(code, BPF_JNE, R1, 0, unread);
	label__bind(&end, code);
	emit_compare(code, BPF_JSET, GLOB_STATE, glob.final, targets.yes);
	emit_jump(code, targets.no);
}

static void emit_texts_test(struct insns *code, const struct text_side sides[2],
			    struct targets targets, struct label *unread)
{
	size_t loop = emit_loop(code, PIECES_SLOT, MAX_PIECES);

	for (int i = 0; i < 2; i++) {
		emit_clear_piece(code, &sides[i]);
		emit_read_piece(code, &sides[i], unread);
		if (!i)
			emit_alu(code, BPF_MOV, R9, FETCH_RESULT);
	}
	emit_jump_by(code, BPF_JNE, R9, FETCH_RESULT, targets.no);
	for (int at = 0; at < PIECE; at += 8) {
		emit_load(code, 8, R1, FP, READER(&sides[0], piece) + at);
		emit_load(code, 8, R2, FP, READER(&sides[1], piece) + at);
		emit_jump_by(code, BPF_JNE, R1, R2, targets.no);
	}
	emit_jump_if(code, BPF_JNE, FETCH_RESULT, PIECE, targets.yes);
	emit_loop_end(code, PIECES_SLOT, loop);
	emit_jump(code, unread);
}

static void emit_comparison(const struct filter_emitter *out, const struct filter *test,
			    const struct text_side sides[2], struct targets targets,
			    struct label *failed)
{
	const struct wrapping *wrapping = out->wrapping;
	const char *text = strbuf__str(&test->text);
	struct targets on_match = targets;
	struct insns *code = out->code;
	struct label unread = { 0 };

	if (test->op == EXPR_NE || test->op == EXPR_NOT_GLOB)
		on_match = (struct targets){ .yes = targets.no, .no = targets.yes };
	emit_open(out, &sides[0], failed, &unread);
	if (sides[1].arg) {
		emit_open(out, &sides[1], failed, &unread);
		emit_texts_test(code, sides, on_match, &unread);
	} else if (filter__is_glob(test)) {
		emit_glob_test(code, &sides[0], text, glob_maps__fd(out->globs, text), on_match,
			       &unread);
	} else {
		emit_equal_test(code, &sides[0], &test->text, on_match, &unread);
	}
	label__bind(&unread, code);
	if (!out->is_guess)
		emit_rare_count(code, wrapping->state, wrapping->counters, COUNTER(unread_strings));
	emit_jump(code, out->unread ? failed : targets.no);
}

/* The jumps to FROM free the workspaces of both sides, and go on to TO. */
static void emit_way_out(struct insns *code, const struct text_side sides[2], struct label *from,
			 struct label *to)
{
	if (!label__bind(from, code))
		return;
	for (int i = 0; i < 2; i++) {
		if (sides[i].holder)
			emit_free_workspace(code, sides[i].holder);
	}
	emit_jump(code, to);
}

static void emit_text_test(const struct filter_emitter *out, const struct filter *test,
			   struct targets targets, struct label *failed)
{
	const struct probe_event *probe = out->wrapping->env.probe;
	u32 above = probe_event__fetch_stack(probe);
	struct text_side sides[2] = { 0 };
	struct label yes = { 0 }, no = { 0 }, not_had = { 0 };

	sides[0] = side_of(probe, &test->value, &above);
	if (test->kind == TEST_TEXTS)
		sides[1] = side_of(probe, &test->other, &above);
	if (!sides[0].holder && !sides[1].holder) {
		emit_comparison(out, test, sides, targets, failed);
		return;
	}
	emit_const(out->code, R1, 0);
	for (int i = 0; i < 2; i++) {
		if (sides[i].holder)
			emit_store(out->code, 8, FP, sides[i].holder, R1);
	}
	emit_comparison(out, test, sides, (struct targets){ .yes = &yes, .no = &no }, &not_had);
	emit_way_out(out->code, sides, &yes, targets.yes);
	emit_way_out(out->code, sides, &no, targets.no);
	emit_way_out(out->code, sides, &not_had, failed);
}

/* The prefault program sees no span at all. An end has found its own call before it guesses. */
static bool is_unknown(const struct wrapping *wrapping, const struct query_value *value)
{
	const struct fetch_env *env = &wrapping->env;
	size_t arg = query_value__index(value, env->probe);

	return wrapping->is_prefault ? probe_event__needs_start(env->probe, arg) :
				       probe_event__uses_span(env->probe, arg, SPAN_KEYED);
}

static bool needs_start(const struct wrapping *wrapping, const struct filter *test)
{
	return is_unknown(wrapping, &test->value) ||
	       (test->kind == TEST_TEXTS && is_unknown(wrapping, &test->other));
}

static void emit_test(const struct filter_emitter *out, const struct filter *test,
		      struct targets targets)
{
	struct label failed = { 0 };

	if (out->is_guess && needs_start(out->wrapping, test)) {
		emit_const(out->code, R1, targets.is_negated);
		emit_jump_if(out->code, BPF_JEQ, R1, 0, targets.yes);
		emit_jump(out->code, targets.no);
		return;
	}
	if (test->kind == TEST_NUMBER)
		emit_number_test(out, test, targets, &failed);
	else
		emit_text_test(out, test, targets, &failed);
	if (!label__bind(&failed, out->code))
		return;
	if (!out->is_guess)
		emit_failed_read(out->wrapping, out->code);
	emit_jump(out->code, out->unread ?: targets.no);
}

static void emit_branches(const struct filter_emitter *out, const struct filter *filter,
			  struct targets targets)
{
	struct targets first = targets;
	struct label second = { 0 };

	if (filter->kind == TEST_NOT) {
		emit_branches(out, filter->parts[0],
			      (struct targets){ targets.no, targets.yes, !targets.is_negated });
	} else if (filter->kind == TEST_AND || filter->kind == TEST_OR) {
		*(filter->kind == TEST_AND ? &first.yes : &first.no) = &second;
		emit_branches(out, filter->parts[0], first);
		label__bind(&second, out->code);
		emit_branches(out, filter->parts[1], targets);
	} else {
		emit_test(out, filter, targets);
	}
}

static void emit_all(const struct filter_emitter *out, const struct filter *filter,
		     struct label *if_false)
{
	struct label if_true = { 0 };

	emit_branches(out, filter, (struct targets){ .yes = &if_true, .no = if_false });
	label__bind(&if_true, out->code);
}

void emit_filter(const struct wrapping *wrapping, struct insns *code, const struct filter *filter,
		 const struct glob_maps *globs, struct label *if_false)
{
	emit_all(&(struct filter_emitter){ wrapping, code, globs, false, NULL }, filter, if_false);
}

void emit_filter_guess(const struct wrapping *wrapping, struct insns *code,
		       const struct filter *filter, const struct glob_maps *globs,
		       struct label *if_false, struct label *if_unread)
{
	emit_all(&(struct filter_emitter){ wrapping, code, globs, true, if_unread }, filter,
		 if_false);
}
