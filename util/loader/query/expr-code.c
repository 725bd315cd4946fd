// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/expr-code.h"

/* Strings are read in pieces, and a glob looks at so many. */
#define PIECE 64
#define MAX_PIECES (EXPR_MAX_TEXT / PIECE)
#define PIECES_SLOT (-FIELD_STACK_SIZE - 8)
#define BUFFER (PIECES_SLOT - PIECE - 8)
#define GLOB_STATE R9

void emit_value(struct insns *code, const struct query_env *env, const struct expr *value,
		struct label *failed)
{
	emit_field(code, &value->field, env->args, failed);
}

/* Where a test goes on. It never falls through. */
struct targets {
	struct label *yes, *no;
};

/* Jumps if REG OP VALUE. Uses R2. */
static void emit_compare(struct insns *code, u8 op, enum insn_reg reg, u64 value, struct label *to)
{
	emit_const(code, R2, (s64)value);
	emit_jump_if(code, op, reg, 0, to);
	code->v[code->nr - 1].code |= BPF_X;
	code->v[code->nr - 1].src_reg = R2;
}

static void emit_number_test(struct insns *code, const struct expr *test, struct targets targets)
{
	static const u8 jumps[][2] = {
		[EXPR_EQ] = { BPF_JEQ, BPF_JEQ },     [EXPR_NE] = { BPF_JNE, BPF_JNE },
		[EXPR_LT] = { BPF_JLT, BPF_JSLT },    [EXPR_LE] = { BPF_JLE, BPF_JSLE },
		[EXPR_GT] = { BPF_JGT, BPF_JSGT },    [EXPR_GE] = { BPF_JGE, BPF_JSGE },
		[EXPR_BITS] = { BPF_JSET, BPF_JSET },
	};
	struct value_type type = test->left->type;
	u64 number = test->right->literal.number;

	/* So that a signed char can equal 0xff. */
	if (expr__is_equality(test) && expr__sets_sign(test->right))
		number |= UINT64_MAX << (8 * type.size - 1);
	emit_compare(code, jumps[test->op][type.kind == VALUE_SIGNED], FIELD_VALUE, number,
		     targets.yes);
	emit_jump(code, targets.no);
}

static void emit_read_piece(struct insns *code, const struct field *field, u64 skipped,
			    struct label *unread)
{
	emit_field_text(code, field, skipped, BUFFER, PIECE + 1);
	emit_jump_if(code, BPF_JSLE, R0, 0, unread);
}

static void emit_equal_test(struct insns *code, const char *text, const struct field *field,
			    struct targets targets, struct label *unread)
{
	size_t size = strlen(text) + 1;

	for (size_t at = 0; at < size; at += sizeof(u64)) {
		size_t len = min(size - at, sizeof(u64));
		u64 word = 0;

		if (at % PIECE == 0) {
			emit_alu_imm(code, BPF_ADD, FIELD_VALUE, at ? PIECE : 0);
			emit_read_piece(code, field, at, unread);
		}
		/* The bytes after the NUL do not count. */
		memcpy(&word, text + at, len);
		emit_load(code, 8, R1, FP, BUFFER + (int)(at % PIECE));
		emit_alu_imm(code, BPF_LSH, R1, (s32)(64 - 8 * len));
		emit_compare(code, BPF_JNE, R1, word << (64 - 8 * len), targets.no);
	}
	emit_jump(code, targets.yes);
}

static void emit_glob_test(struct insns *code, const char *pattern, int glob_fd,
			   const struct field *field, struct targets targets, struct label *unread)
{
	u64 nr_pieces = min(DIV_ROUND_UP(field->max_length, PIECE) ?: MAX_PIECES, (u64)MAX_PIECES);
	struct label end = { 0 };
	struct glob glob;
	size_t loop;

	error__delete(glob__compile(&glob, pattern));
	emit_const(code, GLOB_STATE, 1);
	emit_const(code, R1, (s64)nr_pieces);
	loop = code->nr;
	emit_store(code, 8, FP, PIECES_SLOT, R1);
	emit_read_piece(code, field, 0, unread);
	emit_map_value(code, R4, glob_fd);
	emit_const(code, R5, (s64)glob.stars);
	for (int i = 0; i < PIECE; i++) {
		emit_load(code, 1, R1, FP, BUFFER + i);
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
	emit_alu_imm(code, BPF_ADD, FIELD_VALUE, PIECE);
	emit_load(code, 8, R1, FP, PIECES_SLOT);
	emit_alu_imm(code, BPF_SUB, R1, 1);
	emit(code, BPF_JMP | BPF_JNE | BPF_K, R1, R0, (s16)(loop - code->nr - 1), 0);
	/*
	 * If the pieces cover an array exactly, the string has ended. Otherwise it is too long for
	 * us to know the answer.
	 */
	emit_jump(code, field->max_length == nr_pieces * PIECE ? &end : unread);
	label__bind(&end, code);
	emit_compare(code, BPF_JSET, GLOB_STATE, glob.final, targets.yes);
	emit_jump(code, targets.no);
}

static void emit_text_test(struct insns *code, const struct query_env *env, const struct expr *test,
			   struct targets targets)
{
	const struct field *field = &test->left->field;
	const char *text = test->right->text;
	struct targets on_match = targets;
	struct label unread = { 0 };

	if (test->op == EXPR_NE || test->op == EXPR_NOT_GLOB)
		on_match = (struct targets){ targets.no, targets.yes };
	if (expr__is_glob(test))
		emit_glob_test(code, text, glob_maps__fd(env->globs, text), field, on_match,
			       &unread);
	else
		emit_equal_test(code, text, field, on_match, &unread);
	label__bind(&unread, code);
	emit_rare_count(code, env->state, env->counters, offsetof(struct counters, unread_strings));
	emit_jump(code, targets.no);
}

static void emit_branches(struct insns *code, const struct query_env *env, const struct expr *expr,
			  struct targets targets)
{
	struct label second = { 0 };

	switch (expr->op) {
	case EXPR_NOT:
		emit_branches(code, env, expr->left, (struct targets){ targets.no, targets.yes });
		break;
	case EXPR_AND:
	case EXPR_OR:
		emit_branches(code, env, expr->left,
			      expr->op == EXPR_AND ? (struct targets){ &second, targets.no } :
						     (struct targets){ targets.yes, &second });
		label__bind(&second, code);
		emit_branches(code, env, expr->right, targets);
		break;
	default:
		emit_value(code, env, expr->left, targets.no);
		if (value_type__is_string(expr->left->type))
			emit_text_test(code, env, expr, targets);
		else
			emit_number_test(code, expr, targets);
	}
}

void emit_condition(struct insns *code, const struct query_env *env, const struct expr *condition,
		    struct label *if_false)
{
	struct label if_true = { 0 };

	emit_branches(code, env, condition, (struct targets){ &if_true, if_false });
	label__bind(&if_true, code);
}
