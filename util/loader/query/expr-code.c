// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/expr-code.h"

#include "base/log.h"
#include "loader/query/glob.h"

/* Strings are read in pieces, and a glob looks at so many. */
#define PIECE 64
#define MAX_PIECES 16
#define PIECES_SLOT (-FIELD_STACK_SIZE - 8)
#define BUFFER (PIECES_SLOT - PIECE - 8)
#define GLOB_STATE R9

/* Whether the number has FIELD's top bit as its own: as a pattern of bits, it is then negative. */
static bool sets_sign(const struct filter_node *node, const struct field *field)
{
	return field->type.kind == VALUE_SIGNED && !node->is_negative &&
	       node->number >> (8 * field->type.size - 1) == 1;
}

static struct error *check_range(const struct filter_node *node, const struct field *field)
{
	u32 bits = 8 * field->type.size;
	bool fits = node->is_negative ? (s64)node->number >> (bits - 1) == -1 :
					node->number >> (bits - 1) <= 1;

	if (node->op <= FILTER_NE && !fits)
		pr_warning("filter: '%s' has %u bits, and so is never %s", node->field, bits,
			   node->text);
	if (node->op <= FILTER_NE || !sets_sign(node, field))
		return NULL;
	if (bits == 64)
		return error__new(EINVAL, "'%s' is signed, and cannot be that large", node->field);
	if (node->is_hex)
		pr_warning("filter: '%s' is signed, and so is always less than %s", node->field,
			   node->text);
	return NULL;
}

static struct error *check_test(const struct filter_node *node, const struct field *field,
				size_t *at)
{
	bool is_text = value_type__is_string(field->type);
	struct glob glob;

	*at = node->field_at;
	if (field->source == FIELD_FUNCTION)
		return error__new(EINVAL, "'func' can be counted by, but not tested");
	if (is_text && (!node->text || (node->op > FILTER_NE && !filter_node__is_glob(node))))
		return error__new(EINVAL, "'%s' is a string, so it takes ==, !=, ~ or !~",
				  node->field);
	if (!is_text && (filter_node__is_glob(node) || !node->is_number)) {
		*at = node->value_at;
		return error__hint(
			error__new(EINVAL, "'%s' is a number, and '%s' is not one", node->field,
				   node->text),
			"numbers are whole, as in 4096, 0x1f, 4k or 1.5ms; a probe's argument is a string with ':string'");
	}
	*at = node->value_at;
	if (filter_node__is_glob(node))
		return glob__compile(&glob, node->text);
	if (is_text && strlen(node->text) >= (size_t)PIECE * MAX_PIECES)
		return error__new(E2BIG, "a string has fewer than %d characters",
				  PIECE * MAX_PIECES);
	if (is_text || node->op == FILTER_BITS)
		return NULL;
	if ((node->is_negative ||
	     (!node->number && (node->op == FILTER_LT || node->op == FILTER_GE))) &&
	    field->type.kind != VALUE_SIGNED)
		return error__hint(
			error__new(EINVAL, "'%s' is unsigned", node->field),
			"after a probe's argument, write ':s32' for an int or ':s64' for a long");
	return check_range(node, field);
}

struct error *filter__check_test(const struct filter *filter, const struct filter_node *node,
				 const struct field *field)
{
	size_t at;
	struct error *err = check_test(node, field, &at);

	return err ? filter__point_at(filter, at, err) : NULL;
}

/* Where a test goes on. It never falls through. */
struct targets {
	struct label *yes, *no;
};

/* Jumps if FIELD_VALUE OP VALUE. */
static void emit_compare(struct insns *code, u8 op, enum insn_reg reg, u64 value, struct label *to)
{
	emit_const(code, R2, (s64)value);
	emit_jump_if(code, op, reg, 0, to);
	code->v[code->nr - 1].code |= BPF_X;
	code->v[code->nr - 1].src_reg = R2;
}

static void emit_number_test(struct insns *code, const struct filter_node *node,
			     const struct field *field, struct targets exits)
{
	static const u8 jumps[][2] = {
		[FILTER_EQ] = { BPF_JEQ, BPF_JEQ },     [FILTER_NE] = { BPF_JNE, BPF_JNE },
		[FILTER_LT] = { BPF_JLT, BPF_JSLT },    [FILTER_LE] = { BPF_JLE, BPF_JSLE },
		[FILTER_GT] = { BPF_JGT, BPF_JSGT },    [FILTER_GE] = { BPF_JGE, BPF_JSGE },
		[FILTER_BITS] = { BPF_JSET, BPF_JSET },
	};
	u64 number = node->number;

	if (node->op <= FILTER_NE && sets_sign(node, field))
		number |= UINT64_MAX << (8 * field->type.size - 1);
	emit_compare(code, jumps[node->op][field->type.kind == VALUE_SIGNED], FIELD_VALUE, number,
		     exits.yes);
	emit_jump(code, exits.no);
}

static void emit_read_piece(struct insns *code, const struct field *field, u64 skipped,
			    struct label *unread)
{
	emit_field_text(code, field, skipped, BUFFER, PIECE + 1);
	emit_jump_if(code, BPF_JSLE, R0, 0, unread);
}

static void emit_equal_test(struct insns *code, const char *text, const struct field *field,
			    struct targets exits, struct label *unread)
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
		emit_compare(code, BPF_JNE, R1, word << (64 - 8 * len), exits.no);
	}
	emit_jump(code, exits.yes);
}

static void emit_glob_test(struct insns *code, const struct filter_node *node, int glob_fd,
			   const struct field *field, struct targets exits, struct label *unread)
{
	u64 nr_pieces = min(DIV_ROUND_UP(field->max_length, PIECE) ?: MAX_PIECES, (u64)MAX_PIECES);
	struct label end = { 0 };
	struct glob glob;
	size_t loop;

	error__delete(glob__compile(&glob, node->text));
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
	/* An array that the pieces cover exactly has ended; past any other, the answer is unknown.
	 */
	emit_jump(code, field->max_length == nr_pieces * PIECE ? &end : unread);
	label__bind(&end, code);
	emit_compare(code, BPF_JSET, GLOB_STATE, glob.final, exits.yes);
	emit_jump(code, exits.no);
}

static void emit_test(struct insns *code, const struct filter_env *env, size_t index,
		      struct targets exits)
{
	const struct filter_node *node = &env->filter->nodes.v[index];
	const struct field *field = &env->fields[index];
	struct targets on_match = exits;
	struct label unread = { 0 };

	emit_field(code, field, env->by_name, exits.no);
	if (!value_type__is_string(field->type)) {
		emit_number_test(code, node, field, exits);
		return;
	}
	if (node->op == FILTER_NE || node->op == FILTER_NOT_GLOB)
		on_match = (struct targets){ exits.no, exits.yes };
	if (filter_node__is_glob(node))
		emit_glob_test(code, node, env->glob_fds[index], field, on_match, &unread);
	else
		emit_equal_test(code, node->text, field, on_match, &unread);
	label__bind(&unread, code);
	emit_rare_count(code, env->state, env->counters, offsetof(struct counters, unread_strings));
	emit_jump(code, exits.no);
}

static void emit_node(struct insns *code, const struct filter_env *env, size_t index,
		      struct targets exits)
{
	const struct filter_node *node = &env->filter->nodes.v[index];
	struct label second = { 0 };

	if (filter_node__is_test(node)) {
		emit_test(code, env, index, exits);
	} else if (node->op == FILTER_NOT) {
		emit_node(code, env, node->left, (struct targets){ exits.no, exits.yes });
	} else {
		emit_node(code, env, node->left,
			  node->op == FILTER_AND ? (struct targets){ &second, exits.no } :
						   (struct targets){ exits.yes, &second });
		label__bind(&second, code);
		emit_node(code, env, node->right, exits);
	}
}

void emit_filter(struct insns *code, const struct filter_env *env, struct label *dropped)
{
	struct label kept = { 0 };

	emit_node(code, env, env->filter->root, (struct targets){ &kept, dropped });
	label__bind(&kept, code);
}
