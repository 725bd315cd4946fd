// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/query.h"

#include "base/log.h"
#include "loader/query/parse.h"

struct error *query__new(const char *filter, const struct aggregate_opts *aggregate,
			 struct query **result)
{
	struct expr *condition = NULL;
	struct query *query;

	if (filter)
		TRY(filter__parse(filter, &condition));
	*result = query = xmalloc(sizeof(*query));
	*query = (struct query){
		.filter_text = filter,
		.filter = condition,
		.kind = aggregate->kind,
		.by_stack = aggregate->by_stack,
		.value = aggregate->value ? operand__parse(aggregate->value) : NULL,
	};
	array__for_each(key, &aggregate->by)
		array__add(&query->keys, operand__parse(*key));
	return NULL;
}

void query__delete(struct query *query)
{
	if (!query)
		return;
	glob_maps__release(&query->globs);
	expr__delete(query->filter);
	expr__delete(query->value);
	array__for_each(key, &query->keys)
		expr__delete(*key);
	array__release(&query->keys);
	free(query);
}

void bound_query__delete(struct bound_query *bound)
{
	if (!bound)
		return;
	expr__delete(bound->filter);
	aggregate_map__release(&bound->table);
	free(bound);
}

DEFINE_CLEANUP(bound_query__delete, struct bound_query)

/* A register of no known type is taken whole, although an int fills only half of it. */
static void note_untyped(const struct expr *value, const struct field_scope *scope)
{
	const struct probe_arg *arg;

	if (!expr__is_field(value, FIELD_ARGUMENT) || value->field.is_duration ||
	    value->type.kind != VALUE_HEX)
		return;
	arg = &scope->probe->args.v[value->field.index];
	if (!arg->style.is_number && value->type.size == sizeof(u64) && !strchr(arg->text, ':'))
		pr_notice(
			"%s: '%s' is taken as 64 bits without a sign; write ':s32' after it for an int, ':s64' for a long, or ':u64'",
			scope->event, value->text);
}

static struct error *bind_table(const struct query *query, const struct field_scope *scope,
				struct aggregate_map *table)
{
	table->kind = query->kind;
	table->by_stack = query->by_stack;
	if (query->keys.nr > AGGREGATE_MAX_KEYS)
		return error__new(E2BIG, "--by takes at most %d fields", AGGREGATE_MAX_KEYS);
	array__for_each(key, &query->keys)
		array__add(&table->keys, expr__copy(*key));
	array__for_each(key, &table->keys)
		TRY(expr__bind_value(*key, scope));
	aggregate_map__lay_out(table);

	table->value = expr__copy(query->value);
	if (!table->value)
		return NULL;
	TRY(expr__bind_value(table->value, scope));
	if (value_type__is_string(table->value->type) ||
	    expr__is_field(table->value, FIELD_FUNCTION))
		return error__new(EINVAL, "'%s' is not a number", table->value->text);
	note_untyped(table->value, scope);
	return NULL;
}

struct error *query__bind(struct query *query, const struct field_scope *scope,
			  struct bound_query **result)
{
	__cleanup(bound_query__deletep) struct bound_query *bound = xzalloc(sizeof(*bound));
	struct error *err;
	size_t at = 0;

	bound->query = query;
	bound->table.fd = -1;
	bound->filter = expr__copy(query->filter);
	err = bound->filter ? expr__bind_condition(bound->filter, scope, &at) : NULL;
	if (err)
		return filter__point_at(query->filter_text, at, err);
	TRY(bind_table(query, scope, &bound->table));
	*result = take_ptr(bound);
	return NULL;
}

static struct error *create_globs(const struct expr *expr, struct glob_maps *globs)
{
	if (!expr)
		return NULL;
	if (expr__is_glob(expr))
		return glob_maps__add(globs, expr->right->text);
	return create_globs(expr->left, globs) ?: create_globs(expr->right, globs);
}

struct error *bound_query__create_maps(struct bound_query *bound)
{
	TRY(create_globs(bound->query->filter, &bound->query->globs));
	return bound->table.kind ? aggregate_map__create(&bound->table) : NULL;
}

void bound_query__emit(const struct bound_query *bound, const struct query_env *env,
		       struct insns *code)
{
	struct label dropped = { 0 };

	emit_alu(code, BPF_MOV, FIELD_CTX, R1);
	if (env->args->size)
		emit_alu(code, BPF_MOV, FIELD_ARGS, R2);
	if (bound->filter)
		emit_condition(code, env, bound->filter, &dropped);
	if (bound->table.kind)
		emit_table_update(code, &bound->table, env);
	emit_return(code, 1);
	if (label__bind(&dropped, code))
		emit_return(code, 0);
}
