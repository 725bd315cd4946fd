// SPDX-License-Identifier: GPL-2.0-only
#include "probe/syntax/spec-arg.h"

#include "probe/syntax/parse.h"

static struct error *check_use(const struct expr *expr)
{
	const struct expr *inner = expr->operands[0];
	bool is_read = expr->op == EXPR_READ, is_typed = expr->op == EXPR_TYPED;

	if (inner && expr__is_leaf(inner, ARG_DURATION) &&
	    (is_read || (is_typed && expr->suffix.cast > CAST_KIND)))
		return error__new(EINVAL, "$duration can only be an integer");
	if (inner && expr__is_leaf(inner, ARG_COMM) &&
	    (is_read || (is_typed && expr->suffix.cast != CAST_STRING)))
		return error__new(EINVAL, "$comm can only be a string");
	expr__for_each_operand(operand, expr) TRY(check_use(*operand));
	return NULL;
}

static struct error *parse_arg(const char *text, struct arg_spec *arg)
{
	const char *equals = text + strcspn(text, "=@(<>!\"'");
	struct error *err;

	if (*equals == '=' && equals[1] != '=') {
		arg->name = xstrndup(text, equals - text);
		if (!text__is_identifier(arg->name) || strlen(arg->name) > PROBE_ARG_NAME_MAX)
			return error__new(
				EINVAL, "the name must be a C identifier of at most %d characters",
				PROBE_ARG_NAME_MAX);
		text = equals + 1;
	}
	err = expr__parse(text, &arg->value);
	if (err && strlen(text) <= 2 && *text && strchr("+-*/%&|^<>=!?:", *text))
		return error__hint(
			err, "an argument has blanks only inside parentheses: n=(a %s b)", text);
	TRY(err);
	if ((expr__find_leaf(arg->value, ARG_PARAMS) || expr__find_leaf(arg->value, ARG_VARS)) &&
	    (arg->name || !arg_spec__is_list(arg)))
		return error__new(EINVAL, "it stands for several values, so it must stand alone");
	return check_use(arg->value);
}

struct error *arg_spec__parse(const char *text, struct arg_spec *arg)
{
	arg->text = xstrdup(text);
	return error__wrap(parse_arg(text, arg), "bad argument '%s'", text);
}

struct arg_spec arg_spec__copy(const struct arg_spec *arg)
{
	struct arg_spec copy = *arg;

	copy.text = xstrdup(arg->text);
	copy.name = arg->name ? xstrdup(arg->name) : NULL;
	copy.value = expr__copy(arg->value);
	return copy;
}

void arg_spec__release(struct arg_spec *arg)
{
	expr__delete(arg->value);
	free(arg->text);
	free(arg->name);
}

void arg_specs__release(struct arg_specs *args)
{
	array__for_each(arg, args)
		arg_spec__release(arg);
	array__release(args);
}
