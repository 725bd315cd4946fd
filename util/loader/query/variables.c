// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/variables.h"

#include "base/log.h"

/* A pointer to char can be read as a number or as text, so how it is used decides. */
enum variable_use {
	USE_NUMBER,
	USE_TEXT,
	USE_ANY,
};

struct completion {
	const struct probe_event *probe;
	struct probe_definition *definition;
	struct strlist seen;
};

/* Whether the variable NAME, which could be read, hides the task's field of that name. */
static bool hides_task_field(const struct completion *completion, const char *name,
			     const struct field *field)
{
	struct probe_arg_type type;

	return name[0] != '$' && field->source != FIELD_FUNCTION && !text__after(name, "common_") &&
	       probe_definition__type_of(completion->definition, name, &type);
}

/* AS_TEXT is NAME with ":string" after it. */
static bool is_read_as_text(const struct completion *completion, const char *name,
			    const char *as_text, enum variable_use use)
{
	struct probe_arg_type type;

	if (use == USE_NUMBER || strchr(name, ':'))
		return false;
	if (use == USE_ANY)
		return probe_definition__type_of(completion->definition, as_text, &type) &&
		       type.is_text;
	return !probe_definition__type_of(completion->definition, name, &type) ||
	       !(type.is_number || type.is_float);
}

static struct error *add_value(struct completion *completion, const struct expr *value,
			       enum variable_use use)
{
	const char *name = value->text;
	__autofree char *as_text = xasprintf("%s:string", name);
	struct field field;

	if (field__of_probe(completion->probe, name, &field) ||
	    strlist__has(&completion->seen, name))
		return NULL;
	strlist__add(&completion->seen, name);
	if (field__of_task(name, &field)) {
		if (!hides_task_field(completion, name, &field))
			return NULL;
		pr_notice("'%s' means the variable of that name; write '$%s' for the task's", name,
			  name);
	}
	return probe_definition__add_arg(completion->definition,
					 is_read_as_text(completion, name, as_text, use) ? as_text :
											   name);
}

/*
 * A word or a glob is compared with text. A pointer is compared with 0 or a hexadecimal number. Any
 * other number, such as 404, can be either.
 */
static enum variable_use use_in(const struct expr *test)
{
	const struct literal *literal = &test->right->literal;

	if (expr__is_glob(test) || (expr__is_equality(test) && !literal->is_number))
		return USE_TEXT;
	return expr__is_equality(test) && literal->number && !literal->is_hex ? USE_ANY :
										USE_NUMBER;
}

static struct error *add_condition(struct completion *completion, const struct expr *condition)
{
	if (!condition)
		return NULL;
	if (!expr__is_logical(condition))
		return add_value(completion, condition->left, use_in(condition));
	TRY(add_condition(completion, condition->left));
	return add_condition(completion, condition->right);
}

static void completion__release(struct completion *completion)
{
	strlist__release(&completion->seen);
}

struct error *query__add_variables(const struct query *query, const struct probe_event *probe,
				   struct probe_definition *definition)
{
	__cleanup(completion__release) struct completion completion = { .probe = probe,
									.definition = definition };

	TRY(add_condition(&completion, query->filter));
	if (query->value)
		TRY(add_value(&completion, query->value, USE_NUMBER));
	array__for_each(key, &query->keys)
		TRY(add_value(&completion, *key, USE_ANY));
	return NULL;
}
