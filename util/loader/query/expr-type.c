// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/expr-type.h"

#include "base/log.h"
#include "loader/codegen/task-id-code.h"
#include "loader/query/expr-code.h"
#include "loader/query/glob.h"

static struct error *find_field(const struct field_scope *scope, const char *name,
				struct field *field)
{
	if (!scope->probe)
		return error__wrap(field__of_tracepoint(scope->tracepoint_format, name, field),
				   "%s", scope->event);
	if (!field__of_probe(scope->probe, name, field) && !field__of_task(name, field))
		return error__new(ENOENT, "'%s' does not name one value", name);
	if (field->source != FIELD_ARGUMENT)
		return NULL;
	if (scope->probe->args.v[field->index].style.is_float)
		return error__hint(
			error__new(EINVAL,
				   "'%s' is a floating-point number, which BPF cannot compute with",
				   name),
			"list it with ':x64' or ':x32' to use its bits");
	by_name__add_word(scope->args, field->index);
	return NULL;
}

struct error *expr__bind_value(struct expr *value, const struct field_scope *scope)
{
	TRY(find_field(scope, value->text, &value->field));
	value->type = value->field.type;
	if (value->field.source == FIELD_PID || value->field.source == FIELD_TID)
		return task_id_code__check();
	return NULL;
}

/* A word that names one of ARG's enumerators becomes that number. */
static void look_up_enumerator(struct expr *word, const struct probe_arg *arg)
{
	unsigned int unused_bits = 64 - 8 * arg->type.size;
	struct literal *literal = &word->literal;

	array__for_each(known, &arg->style.names) {
		u64 top = known->value << unused_bits;

		if (literal->is_number || !streq(known->name, word->text))
			continue;
		literal->is_number = true;
		literal->is_negative = arg->type.kind == VALUE_SIGNED && (s64)top < 0;
		literal->number =
			literal->is_negative ? (u64)((s64)top >> unused_bits) : top >> unused_bits;
	}
}

static struct error *check_range(const struct expr *test)
{
	const struct expr *left = test->left, *right = test->right;
	u64 number = right->literal.number;
	u32 bits = 8 * left->type.size;
	bool fits = right->literal.is_negative ? (s64)number >> (bits - 1) == -1 :
						 number >> (bits - 1) <= 1;

	if (expr__is_equality(test) && !fits)
		pr_warning("filter: '%s' has %u bits, and so is never %s", left->text, bits,
			   right->text);
	if (expr__is_equality(test) || !expr__sets_sign(right))
		return NULL;
	if (bits == 64)
		return error__new(EINVAL, "'%s' is signed, and cannot be that large", left->text);
	if (right->literal.is_hex)
		pr_warning("filter: '%s' is signed, and so is always less than %s", left->text,
			   right->text);
	return NULL;
}

static struct error *check_number_test(const struct expr *test)
{
	const struct expr *left = test->left, *right = test->right;
	bool asks_for_sign =
		right->literal.is_negative ||
		(!right->literal.number && (test->op == EXPR_LT || test->op == EXPR_GE));

	if (expr__is_glob(test) || !right->literal.is_number)
		return error__hint(
			error__new(EINVAL, "'%s' is a number, and '%s' is not one", left->text,
				   right->text),
			"numbers are whole, as in 4096, 0x1f, 4k or 1.5ms; a probe's argument is a string with ':string'");
	if (test->op == EXPR_BITS)
		return NULL;
	if (asks_for_sign && left->type.kind != VALUE_SIGNED)
		return error__hint(
			error__new(EINVAL, "'%s' is unsigned", left->text),
			"after a probe's argument, write ':s32' for an int or ':s64' for a long");
	return check_range(test);
}

static struct error *check_text_test(const struct expr *test, size_t *at)
{
	const char *text = test->right->text;
	struct glob glob;

	if (!text || (!expr__is_equality(test) && !expr__is_glob(test))) {
		*at = test->left->at;
		return error__new(EINVAL, "'%s' is a string, so it takes ==, !=, ~ or !~",
				  test->left->text);
	}
	if (expr__is_glob(test))
		return glob__compile(&glob, text);
	if (strlen(text) >= EXPR_MAX_TEXT)
		return error__new(E2BIG, "a string has fewer than %d characters", EXPR_MAX_TEXT);
	return NULL;
}

static struct error *bind_test(struct expr *test, const struct field_scope *scope, size_t *at)
{
	struct expr *left = test->left, *right = test->right;

	*at = left->at;
	TRY(expr__bind_value(left, scope));
	if (expr__is_field(left, FIELD_FUNCTION))
		return error__new(EINVAL, "'func' can be counted by, but not tested");
	if (expr__is_field(left, FIELD_ARGUMENT))
		look_up_enumerator(right, &scope->probe->args.v[left->field.index]);
	*at = right->at;
	right->type = left->type;
	return value_type__is_string(left->type) ? check_text_test(test, at) :
						   check_number_test(test);
}

struct error *expr__bind_condition(struct expr *condition, const struct field_scope *scope,
				   size_t *at)
{
	if (!expr__is_logical(condition))
		return bind_test(condition, scope, at);
	TRY(expr__bind_condition(condition->left, scope, at));
	return condition->right ? expr__bind_condition(condition->right, scope, at) : NULL;
}
