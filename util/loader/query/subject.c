// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/subject.h"

#include "loader/image/by-name.h"

void query_value__release(struct query_value *value)
{
	probe_arg__release(&value->arg);
}

size_t query_value__index(const struct query_value *value, const struct probe_event *event)
{
	return value->operand ? (size_t)probe_event__find_operand(event, value->operand) :
				value->listed;
}

static int find_listed(const struct query_subject *subject, const struct expr *expr)
{
	if (subject->start_leaves)
		return -1;
	return probe_event__find_arg(subject->listed, expr->text);
}

static bool try_text(const struct query_subject *subject, const struct expr *text,
		     enum value_use use, struct probe_arg *arg)
{
	__cleanup(probe_arg__release) struct probe_arg found = { 0 };
	__cleanup(error__deletep) struct error *err =
		probe_definition__examine(subject->definition, text, &found);

	if (err || (use == USE_ANY && !found.style.is_text))
		return false;
	probe_arg__release(arg);
	*arg = found;
	found = (struct probe_arg){ 0 };
	return true;
}

/* A tracepoint's pointers are what its format makes them, unless a word or a glob is beside one. */
static bool may_be_text(const struct query_subject *subject, const struct expr *expr,
			const struct probe_arg *arg, enum value_use use)
{
	if (use == USE_NUMBER || expr->op == EXPR_TYPED ||
	    (use == USE_ANY && subject->listed->is_tracepoint && expr->op == EXPR_LEAF))
		return false;
	return arg->type.kind == VALUE_HEX && !arg->style.is_number && !arg->style.is_float &&
	       arg->style.display == SHOW_PLAIN && !arg->style.is_named;
}

struct error *query_subject__examine(const struct query_subject *subject, const struct expr *expr,
				     enum value_use use, struct query_value *value,
				     struct expr **read)
{
	int listed = find_listed(subject, expr);
	EXPR(text);

	query_value__release(value);
	expr__delete(*read);
	*read = expr__copy(expr);
	(*read)->start_leaves = subject->start_leaves;
	if (listed >= 0) {
		const struct probe_arg *arg = &subject->listed->args.v[listed];

		value->arg = (struct probe_arg){ .text = xstrdup(expr->text),
						 .type = arg->type,
						 .style = value_style__copy(&arg->style) };
		return NULL;
	}
	TRY(probe_definition__examine(subject->definition, *read, &value->arg));
	text = expr__as_string(expr);
	text->start_leaves = subject->start_leaves;
	if (may_be_text(subject, expr, &value->arg, use) &&
	    try_text(subject, text, use, &value->arg)) {
		expr__delete(*read);
		*read = take_ptr(text);
	}
	return NULL;
}

/* Whether it is the probed code's own, and so worth seeing in the samples. */
static bool is_shown(const struct query_subject *subject, const struct expr *read,
		     const struct probe_arg *arg)
{
	const struct expr *root = expr__path_root(read);

	return subject->makes_samples && !subject->listed->is_tracepoint && root &&
	       !arg->style.is_literal && !arg->style.is_of_task && root->kind != ARG_IMMEDIATE;
}

void query_subject__add(const struct query_subject *subject, const struct expr *read,
			struct query_value *value)
{
	int listed = subject->makes_samples ? find_listed(subject, read) : -1;

	if (listed >= 0)
		value->listed = listed;
	else
		value->operand = probe_definition__add_operand(
			subject->definition, read, !is_shown(subject, read, &value->arg));
}

struct error *query_subject__bind(const struct query_subject *subject, const struct expr *expr,
				  enum value_use use, struct query_value *value)
{
	EXPR(read);

	TRY(query_subject__examine(subject, expr, use, value, &read));
	query_subject__add(subject, read, value);
	return NULL;
}
