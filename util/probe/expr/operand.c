// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every value is a 64-bit word, and C's narrower types are kept by cutting and extending it before
 * each use. So an int wraps around as the processor's does. What C leaves undefined and the
 * processor would refuse or garble, a division by zero or a shift by too much, is a failed read.
 */
#include "probe/expr/operand.h"

#include "base/log.h"

static const struct value_type LONG = { .kind = VALUE_SIGNED, .size = 8 };

void operand__release(struct operand *operand)
{
	fetch__release(&operand->fetch);
	value_style__release(&operand->style);
	*operand = (struct operand){ 0 };
}

struct operand operand__copy(const struct operand *operand)
{
	struct operand copy = *operand;

	copy.fetch = (struct fetch){ 0 };
	fetch__append(&copy.fetch, &operand->fetch);
	copy.style = value_style__copy(&operand->style);
	return copy;
}

void operand__move(struct operand *to, struct operand *from)
{
	operand__release(to);
	*to = *from;
	*from = (struct operand){ 0 };
}

/* The result of an operator: a plain number, which has lost any names and its source's type. */
static void become(struct operand *operand, struct value_type type)
{
	value_style__release(&operand->style);
	operand->style.is_number = type.kind != VALUE_HEX;
	operand->type = type;
	operand->source = (struct source_type){ 0 };
	operand->nr_bits = 0;
	operand->is_extended = false;
}

static u64 cut(u64 value, struct value_type type)
{
	u32 unused_bits = 64 - 8 * type.size;

	value <<= unused_bits;
	return type.kind == VALUE_SIGNED ? (u64)((s64)value >> unused_bits) : value >> unused_bits;
}

void operand__merge_source(struct operand *operand, const struct operand *other)
{
	__autofree char *name = source_type__name(&operand->source);
	__autofree char *other_name = source_type__name(&other->source);

	if (!streq(name, other_name))
		operand->source = (struct source_type){ 0 };
	operand->leads_to_user &= other->leads_to_user;
}

void operand__set_number(struct operand *operand, s64 value, struct value_type type)
{
	operand__release(operand);
	become(operand, type);
	fetch__add(&operand->fetch, FETCH_CONST, (s64)cut(value, type));
	operand->is_extended = operand->style.is_literal = true;
}

void operand__set_type(struct operand *operand, const struct source_type *source)
{
	struct source_type type = *source;

	operand__release(operand);
	operand->source = type;
	operand->type = source_type__scalar(&type, &operand->style);
}

bool operand__is_constant(const struct operand *operand, s64 *value)
{
	const struct fetch *fetch = &operand->fetch;

	if (!operand->style.is_literal || fetch->ops.nr != 1 || fetch->ops.v->code != FETCH_CONST)
		return false;
	*value = (s64)cut(fetch->ops.v->value, operand->type);
	return true;
}

void operand__extend(struct operand *operand)
{
	if (operand->is_extended || operand->type.size == sizeof(u64))
		return;
	if (operand->fetch.ops.nr == 1 && operand->fetch.ops.v->code == FETCH_CONST)
		operand->fetch.ops.v->value = (s64)cut(operand->fetch.ops.v->value, operand->type);
	else
		fetch__add_extract(&operand->fetch, 0, 8 * operand->type.size,
				   operand->type.kind == VALUE_SIGNED);
	operand->is_extended = true;
}

struct error *operand__check_number(const struct operand *operand, const char *text)
{
	TRY(value_style__check_not_float(&operand->style, text));
	if (!value_type__is_string(operand->type))
		return NULL;
	if (operand->style.display != SHOW_PLAIN || value_type__is_assembled(operand->type))
		return error__new(EINVAL, "'%s' is not a number", text);
	return error__hint(error__new(EINVAL, "'%s' is a string, and not a number", text),
			   "a filter can compare it; len(%s) is its length", text);
}

void operand__check_range(struct operand *operand, const struct fetch *last, s64 slack)
{
	struct fetch *fetch = &operand->fetch;

	operand__extend(operand);
	if (operand->type.kind == VALUE_SIGNED || operand->type.size == sizeof(u64)) {
		fetch__add(fetch, FETCH_PICK, 0);
		fetch__add_with(fetch, FETCH_GE, 0);
		fetch__add(fetch, FETCH_CHECK, 0);
	}
	if (!last)
		return;
	fetch__add(fetch, FETCH_PICK, 0);
	fetch__append(fetch, last);
	if (slack)
		fetch__add_with(fetch, FETCH_ADD, slack);
	fetch__add(fetch, FETCH_LE, 0);
	fetch__add(fetch, FETCH_CHECK, 0);
}

struct error *operand__stride(const struct operand *pointer, const char *text, u64 *stride)
{
	struct source_type target = source_type__element(&pointer->source, stride);
	__autofree char *name = NULL;

	TRY(source_type__complete(&target));
	/* As in GNU C. */
	*stride = source_type__class(&target) == TYPE_VOID ? 1 : source_type__size(&target);
	if (*stride)
		return NULL;
	name = source_type__name(&target);
	return error__new(EINVAL, "'%s' points to '%s', which has no known size", text, name);
}

static struct value_type promoted(const struct operand *operand)
{
	struct value_type type = operand->type;

	if (type.size < INT_TYPE.size || (operand->nr_bits && operand->nr_bits < 32))
		return INT_TYPE;
	if (operand->nr_bits == 32)
		type.size = INT_TYPE.size;
	/* Only what may be an address stays hexadecimal. */
	if (type.kind == VALUE_HEX && (operand->style.is_number || type.size < sizeof(u64)))
		type.kind = VALUE_UNSIGNED;
	return type;
}

static struct value_type common_type(const struct operand *left, const struct operand *right)
{
	struct value_type a = promoted(left), b = promoted(right);

	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.kind == VALUE_SIGNED || b.kind == VALUE_HEX ? b : a;
}

static void convert(struct operand *operand, struct value_type type)
{
	bool is_signed = type.kind == VALUE_SIGNED, was_signed = operand->type.kind == VALUE_SIGNED;
	bool fits = type.size > operand->type.size ?
			    is_signed || !was_signed :
			    type.size == operand->type.size && is_signed == was_signed;

	operand__extend(operand);
	operand->type = type;
	operand->is_extended = fits;
	operand__extend(operand);
}

static void become_truth(struct operand *operand)
{
	become(operand, INT_TYPE);
	operand->is_extended = true;
}

static void test_nonzero(struct operand *operand)
{
	const struct fetch *fetch = &operand->fetch;

	operand__extend(operand);
	if (!fetch->ops.nr || fetch->ops.v[fetch->ops.nr - 1].code < FETCH_EQ)
		fetch__add_with(&operand->fetch, FETCH_NE, 0);
}

void operand__apply_unary(struct operand *operand, const struct expr *expr)
{
	struct value_type type = promoted(operand);
	bool is_untyped = operand->style.is_untyped;
	s64 value;

	if (expr->op == EXPR_NOT) {
		operand__extend(operand);
		fetch__add_with(&operand->fetch, FETCH_EQ, 0);
		become_truth(operand);
	} else if (operand__is_constant(operand, &value)) {
		operand__set_number(operand, expr->op == EXPR_NEGATE ? (s64) - (u64)value : ~value,
				    type);
	} else {
		operand__extend(operand);
		fetch__add(&operand->fetch, expr->op == EXPR_NEGATE ? FETCH_NEG : FETCH_NOT, 0);
		become(operand, type);
		operand->style.is_untyped = is_untyped;
	}
}

/* The right side is read only if it matters, so that "p && p->n" is no failed read. */
static void apply_logical(struct operand *left, struct operand *right, bool is_and)
{
	struct fetch *fetch = &left->fetch;

	operand__extend(left);
	test_nonzero(right);
	fetch__add(fetch, FETCH_THEN, 0);
	if (is_and)
		fetch__append(fetch, &right->fetch);
	else
		fetch__add(fetch, FETCH_CONST, 1);
	fetch__add(fetch, FETCH_ELSE, 0);
	if (is_and)
		fetch__add(fetch, FETCH_CONST, 0);
	else
		fetch__append(fetch, &right->fetch);
	fetch__add(fetch, FETCH_END, 0);
	become_truth(left);
}

static void apply_shift(struct operand *left, struct operand *right, bool is_left)
{
	struct value_type type = promoted(left);
	__cleanup(fetch__release) struct fetch last = { 0 };
	s64 count;

	convert(left, type);
	fetch__add(&last, FETCH_CONST, 8 * type.size - 1);
	if (!operand__is_constant(right, &count) || count < 0 || count >= 8 * type.size)
		operand__check_range(right, &last, 0);
	fetch__append(&left->fetch, &right->fetch);
	fetch__add(&left->fetch,
		   is_left                   ? FETCH_SHL :
		   type.kind == VALUE_SIGNED ? FETCH_SAR :
					       FETCH_SHR,
		   0);
	become(left, type);
}

static struct error *subtract_pointers(struct operand *left, const struct operand *right,
				       const struct expr *expr)
{
	u64 stride, other;

	TRY(operand__stride(left, expr->operands[0]->text, &stride));
	TRY(operand__stride(right, expr->operands[1]->text, &other));
	if (stride != other)
		return error__new(EINVAL, "in '%s', the pointers are to types of different sizes",
				  expr->text);
	fetch__append(&left->fetch, &right->fetch);
	fetch__add(&left->fetch, FETCH_SUB, 0);
	if (stride > 1)
		fetch__add_with(&left->fetch, FETCH_SDIV, (s64)stride);
	become(left, LONG);
	return NULL;
}

static struct error *move_pointer(struct operand *left, struct operand *right,
				  const struct expr *expr)
{
	bool is_first = operand__is_pointer(left);
	struct operand *pointer = is_first ? left : right, *offset = is_first ? right : left;
	u64 stride;

	if (operand__is_pointer(offset) && expr->op == EXPR_SUB)
		return subtract_pointers(left, right, expr);
	if (operand__is_pointer(offset) || (!is_first && expr->op == EXPR_SUB))
		return error__new(
			EINVAL,
			"in '%s', only a number can be added to a pointer, or taken from it",
			expr->text);
	TRY(operand__stride(pointer, expr->operands[!is_first]->text, &stride));
	operand__extend(offset);
	fetch__append(&pointer->fetch, &offset->fetch);
	fetch__add_with(&pointer->fetch, FETCH_MUL, (s64)stride);
	fetch__add(&pointer->fetch, expr->op == EXPR_ADD ? FETCH_ADD : FETCH_SUB, 0);
	pointer->style.is_literal = false;
	if (!is_first)
		operand__move(left, right);
	return NULL;
}

/* A register that holds an int of -1 may have zeros, or junk, in its upper half. */
static struct error *check_untyped(const struct operand *value, const struct operand *other,
				   const struct expr *expr, const char *text)
{
	bool is_test = expr__is_test(expr), is_ordering = is_test && !expr__is_equality(expr);
	s64 number;

	if (!value->style.is_untyped)
		return NULL;
	if (is_test && operand__is_constant(other, &number) && other->type.kind == VALUE_SIGNED &&
	    (number < 0 || (!number && text == expr->operands[0]->text &&
			    (expr->op == EXPR_LT || expr->op == EXPR_GE))))
		return error__hint(error__new(EINVAL, "'%s' is unsigned", text),
				   "write ':s32' after it for an int, or ':s64' for a long");
	if (!operand__is_pointer(other) && (is_ordering || !is_test || !other->style.is_literal))
		pr_notice(
			"in '%s', '%s' is taken as 64 bits without a sign; write ':s32' after it for an int, ':s64' for a long, or ':u64'",
			expr->text, text);
	return NULL;
}

/* So that a signed char can equal 0xff. */
static void match_sign(const struct operand *left, struct operand *right, const struct expr *expr)
{
	u32 bits = 8 * left->type.size;
	s64 value;

	if (expr__is_equality(expr) && expr__path_root(expr->operands[0]) &&
	    expr->operands[1]->op == EXPR_NUMBER &&
	    strncasecmp(expr->operands[1]->text, "0x", 2) == 0 && left->type.kind == VALUE_SIGNED &&
	    bits < 32 && operand__is_constant(right, &value) && right->type.kind == VALUE_SIGNED &&
	    value >> (bits - 1) == 1)
		operand__set_number(right, (s64)cut(value, left->type), INT_TYPE);
}

/* A result of -1 is not less than a size_t. */
static void note_lost_sign(const struct operand *value, const struct operand *other,
			   const struct expr *expr, const struct expr *operand)
{
	if (expr__is_leaf(operand, ARG_RETVAL) && value->type.kind == VALUE_SIGNED &&
	    common_type(value, other).kind != VALUE_SIGNED && !other->style.is_untyped)
		pr_notice(
			"in '%s', a negative result counts as a large one, as in C; put ':s64' after the other side to compare with signs",
			expr->text);
}

static struct error *apply_arithmetic(struct operand *left, struct operand *right,
				      const struct expr *expr)
{
	static const enum fetch_code codes[][2] = {
		[EXPR_MUL] = { FETCH_MUL, FETCH_MUL },   [EXPR_DIV] = { FETCH_UDIV, FETCH_SDIV },
		[EXPR_MOD] = { FETCH_UMOD, FETCH_SMOD }, [EXPR_ADD] = { FETCH_ADD, FETCH_ADD },
		[EXPR_SUB] = { FETCH_SUB, FETCH_SUB },   [EXPR_XOR] = { FETCH_XOR, FETCH_XOR },
		[EXPR_BIT_OR] = { FETCH_OR, FETCH_OR },  [EXPR_BIT_AND] = { FETCH_AND, FETCH_AND },
		[EXPR_LT] = { FETCH_LT, FETCH_LT },      [EXPR_LE] = { FETCH_LE, FETCH_LE },
		[EXPR_GT] = { FETCH_GT, FETCH_GT },      [EXPR_GE] = { FETCH_GE, FETCH_GE },
		[EXPR_EQ] = { FETCH_EQ, FETCH_EQ },      [EXPR_NE] = { FETCH_NE, FETCH_NE },
	};
	bool is_comparison = expr->op >= EXPR_LT;
	bool is_untyped = left->style.is_untyped || right->style.is_untyped;
	struct value_type type;

	if (is_comparison || expr->op == EXPR_DIV || expr->op == EXPR_MOD) {
		TRY(check_untyped(left, right, expr, expr->operands[0]->text));
		TRY(check_untyped(right, left, expr, expr->operands[1]->text));
	}
	if (is_comparison && !expr__is_equality(expr)) {
		note_lost_sign(left, right, expr, expr->operands[0]);
		note_lost_sign(right, left, expr, expr->operands[1]);
	}
	match_sign(left, right, expr);
	type = common_type(left, right);
	convert(left, type);
	convert(right, type);
	/* The machine's comparisons are signed, and this keeps the order of unsigned words. */
	if (is_comparison && !expr__is_equality(expr) && type.kind != VALUE_SIGNED &&
	    type.size == sizeof(u64)) {
		fetch__add_with(&left->fetch, FETCH_XOR, INT64_MIN);
		fetch__add_with(&right->fetch, FETCH_XOR, INT64_MIN);
	}
	fetch__append(&left->fetch, &right->fetch);
	fetch__add(&left->fetch, codes[expr->op][type.kind == VALUE_SIGNED], 0);
	if (is_comparison) {
		become_truth(left);
		return NULL;
	}
	become(left, type);
	left->style.is_untyped = is_untyped && expr->op != EXPR_BIT_AND && expr->op != EXPR_DIV &&
				 expr->op != EXPR_MOD;
	return NULL;
}

struct error *operand__apply_binary(struct operand *left, struct operand *right,
				    const struct expr *expr)
{
	left->leads_to_user = right->leads_to_user = left->leads_to_user || right->leads_to_user;
	if (expr->op == EXPR_AND || expr->op == EXPR_OR)
		apply_logical(left, right, expr->op == EXPR_AND);
	else if (expr->op == EXPR_SHL || expr->op == EXPR_SHR)
		apply_shift(left, right, expr->op == EXPR_SHL);
	else if ((expr->op == EXPR_ADD || expr->op == EXPR_SUB) &&
		 (operand__is_pointer(left) || operand__is_pointer(right)))
		return move_pointer(left, right, expr);
	else
		return apply_arithmetic(left, right, expr);
	return NULL;
}

void operand__choose(struct operand *condition, struct operand *yes, struct operand *no)
{
	const struct operand *pointer = operand__is_pointer(yes) ? yes : no;
	struct value_type type = common_type(yes, no);
	struct fetch *fetch = &condition->fetch;

	operand__extend(condition);
	convert(yes, type);
	convert(no, type);
	fetch__add(fetch, FETCH_THEN, 0);
	fetch__append(fetch, &yes->fetch);
	fetch__add(fetch, FETCH_ELSE, 0);
	fetch__append(fetch, &no->fetch);
	fetch__add(fetch, FETCH_END, 0);
	become(condition, type);
	condition->is_extended = true;
	condition->style.is_untyped = yes->style.is_untyped || no->style.is_untyped;
	if (operand__is_pointer(pointer))
		condition->source = pointer->source;
	condition->leads_to_user = pointer->leads_to_user;
}

struct error *operand__cast(struct operand *operand, const struct source_type *type,
			    const char *name)
{
	enum type_class class = source_type__class(type);
	OPERAND(result);

	if (class == TYPE_FLOAT)
		return error__new(EINVAL, "BPF cannot compute with a floating-point number");
	if (class != TYPE_INTEGER && class != TYPE_POINTER)
		return error__hint(
			error__new(EINVAL,
				   "a cast is to an integer or a pointer, and '%s' is neither",
				   name),
			"to read one from memory, write *(%s *)ADDRESS", name);
	if (source_type__is_bool(type))
		test_nonzero(operand);
	operand__set_type(&result, type);
	convert(operand, result.type);
	fetch__append(&result.fetch, &operand->fetch);
	result.is_extended = true;
	result.style.is_literal = operand->style.is_literal;
	result.leads_to_user = operand->leads_to_user;
	operand__move(operand, &result);
	return NULL;
}
