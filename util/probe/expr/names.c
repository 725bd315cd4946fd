// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/names.h"

#include "base/log.h"
#include "probe/arg/value.h"
#include "probe/expr/record-field.h"

enum presence {
	NAME_ABSENT,
	NAME_IN_SCOPE,
	NAME_READABLE,
};

struct name_binder {
	const struct name_scope *scope;
	bool prefers_fields;
	enum start_leaves start_leaves;
};

const struct named_value *named_values__find(const struct named_values *fields, const char *text)
{
	array__for_each(field, fields) {
		if (streq(field->name, text))
			return field;
	}
	array__for_each(field, fields) {
		if (arg_text__answers_to(field->text, text))
			return field;
	}
	return NULL;
}

static bool is_parameter(const struct name_scope *scope, const char *name)
{
	array__for_each(site, &scope->sites->list) {
		__cleanup(source_variables__release) struct source_variables variables = { 0 };

		arg_value__list_variables(scope->at.binary, site, &variables);
		array__for_each(variable, &variables.list) {
			if (variable->is_parameter && streq(variable->name, name))
				return true;
		}
	}
	return false;
}

static enum presence find_variable(const struct name_scope *scope, const char *name)
{
	const struct value_access access = { .kind = ARG_VARIABLE, .symbol = name };
	enum presence best = NAME_ABSENT;

	if (scope->at.record)
		return record__find_field(scope->at.record, name) ? NAME_READABLE : NAME_ABSENT;
	if (scope->at.at_return && is_parameter(scope, name))
		return NAME_READABLE;
	array__for_each(site, &scope->sites->list) {
		struct source_value value = { 0 };
		__cleanup(error__deletep) struct error *err = arg_value__find(
			scope->at.binary, site, scope->at.at_return, &access, &value, NULL);

		fetch__release(&value.fetch);
		/* A struct is no number, but it is there. */
		if (err || value.status == VALUE_FOUND)
			return NAME_READABLE;
		/* At a return, the locals are in scope only in name. */
		if (value.status != VALUE_UNKNOWN && !scope->at.at_return)
			best = NAME_IN_SCOPE;
	}
	return best;
}

bool name_scope__has_variable(const struct name_scope *scope, const char *name)
{
	return find_variable(scope, name) != NAME_ABSENT;
}

/* What NAME would be with a '$' before it. */
static bool find_special(const char *name, struct expr *special)
{
	*special = (struct expr){ .kind = ARG_TASK, .value = TASK_TID };
	if (streq(name, "common_pid"))
		return true;
	for (special->value = 0; special->value < NR_TASK_VALUES; special->value++) {
		if (streq(name, task_value__name(special->value) + 1))
			return true;
	}
	special->kind = streq(name, "comm")     ? ARG_COMM :
			streq(name, "retval")   ? ARG_RETVAL :
			streq(name, "duration") ? ARG_DURATION :
						  ARG_VARIABLE;
	return special->kind != ARG_VARIABLE;
}

static bool is_common(const char *name)
{
	return streq(name, "pid") || streq(name, "tid") || streq(name, "cpu") ||
	       streq(name, "comm") || streq(name, "errno");
}

static bool has_static(const struct name_scope *scope, const char *name)
{
	const struct binary *binary = scope->at.binary;

	if (!binary || binary->kind != BINARY_USER)
		return false;
	array__for_each(symbol, &binary->symtab->symbols) {
		/* C++ has it in an unnamed namespace, and LTO gives it a suffix. */
		const char *inner = text__after(symbol->name, "_ZN12_GLOBAL__N_1");
		const char *rest = text__after(
			inner ? inner + strspn(inner, "0123456789") : symbol->name, name);

		if (symbol->kind == SYMBOL_OBJECT && rest &&
		    (inner ? *rest == 'E' : !*rest || *rest == '.'))
			return true;
	}
	return false;
}

/*
 * A variable hides the task's value of its name. But "pid" is a common name, and libc's errno is a
 * variable that cannot be read: those hide it only where they can be.
 */
static bool hides_special(const struct name_scope *scope, const char *name, enum presence presence)
{
	if (presence == NAME_IN_SCOPE && is_common(name) && !streq(name, "errno"))
		pr_notice("the variable '%s' cannot be read here, so the name means the task's",
			  name);
	if (presence == NAME_READABLE && is_common(name) && !scope->at.record)
		pr_notice("'%s' means the variable of that name; write '$%s' for the task's", name,
			  name);
	return presence == NAME_READABLE || (presence == NAME_IN_SCOPE && !is_common(name));
}

static struct expr *field_value(const struct named_value *field, const struct expr *use)
{
	struct expr *value = expr__copy(field->value);

	value->at = use->at;
	value->in_parentheses = use->in_parentheses;
	return value;
}

/* Returns what replaces LEAF; or NULL if that stays, perhaps changed. */
static struct expr *bind_name(const struct name_binder *binder, struct expr *leaf, bool is_base)
{
	const struct name_scope *scope = binder->scope;
	const struct named_value *field = named_values__find(&scope->fields, leaf->symbol);
	struct span_start *start = scope->at.starts[SPAN_KEYED];
	const char *name = leaf->symbol;
	struct expr special;
	bool is_special = find_special(name, &special);
	enum presence presence =
		field || start || is_special ? find_variable(scope, name) : NAME_READABLE;

	/* The error then says how to name another file's static, where a value would mislead. */
	if (is_special && presence == NAME_ABSENT && !is_common(name) && has_static(scope, name))
		presence = NAME_IN_SCOPE;
	if (start && binder->prefers_fields && !is_base && start->has(start, name, false)) {
		leaf->is_from[SPAN_KEYED] = true;
	} else if (is_special && binder->prefers_fields ? hides_special(scope, name, presence) :
							  presence != NAME_ABSENT) {
		leaf->is_from[SPAN_CALL] = scope->at.at_return && is_parameter(scope, name);
	} else if (field) {
		return field_value(field, leaf);
	} else if (start && start->has(start, name, !is_special)) {
		leaf->is_from[SPAN_KEYED] = true;
	} else if (is_special) {
		leaf->kind = special.kind;
		leaf->value = special.value;
	}
	return NULL;
}

/* bpftrace writes a tracepoint's field as args->NAME or args.NAME. */
static bool is_args_member(const struct name_scope *scope, const struct expr *expr)
{
	const struct expr *base = expr->operands[0];

	return scope->at.record && expr->op == EXPR_MEMBER && expr__is_leaf(base, ARG_VARIABLE) &&
	       streq(base->symbol, "args") && record__find_field(scope->at.record, expr->symbol);
}

/* Whether LEAF, which is not bound yet, is a value of --from whatever the end has of its name. */
static bool is_taken_from_start(const struct name_binder *binder, const struct expr *leaf)
{
	struct span_start *start = binder->scope->at.starts[SPAN_KEYED];

	return start && binder->start_leaves == START_LEAVES_ALL &&
	       expr__is_leaf(leaf, ARG_VARIABLE) && start->has(start, leaf->symbol, true);
}

/* LEAF has been bound to a value of the end. */
static void move_to_start(const struct name_binder *binder, struct expr *leaf)
{
	const struct name_scope *scope = binder->scope;
	bool is_keyed = scope->at.starts[SPAN_KEYED], moves;

	if (leaf->kind == ARG_TASK || leaf->kind == ARG_COMM)
		moves = binder->start_leaves != START_LEAVES_USUAL;
	else if (leaf->kind == ARG_VARIABLE)
		moves = binder->start_leaves && !is_keyed &&
			name_scope__has_variable(scope, leaf->symbol);
	else
		moves = binder->start_leaves == START_LEAVES_ALL && leaf->kind != ARG_DURATION &&
			leaf->kind != ARG_IMMEDIATE && (is_keyed || leaf->kind != ARG_RETVAL);
	if (!moves)
		return;
	leaf->is_from[SPAN_KEYED] = is_keyed;
	leaf->is_from[SPAN_CALL] = !is_keyed;
}

/* IS_BASE: it is wanted for its members or its memory, which a field's :TYPE may have hidden. */
static void bind_part(const struct name_binder *binder, struct expr **slot, bool is_base)
{
	const struct name_scope *scope = binder->scope;
	struct expr *expr = *slot, *replacement = NULL;
	const struct named_value *field =
		binder->prefers_fields && !is_base && expr__path_root(expr) ?
			named_values__find(&scope->fields, expr->text) :
			NULL;
	bool has_base =
		(expr->op >= EXPR_MEMBER && expr->op <= EXPR_ADDRESS && expr->op != EXPR_LEN) ||
		expr->op == EXPR_SIZEOF;

	if (is_taken_from_start(binder, expr)) {
		expr->is_from[SPAN_KEYED] = true;
	} else if (field &&
		   !(binder->start_leaves == START_LEAVES_ALL && scope->at.starts[SPAN_KEYED])) {
		replacement = field_value(field, expr);
	} else if (expr->is_from[SPAN_KEYED] && scope->at.starts[SPAN_KEYED]) {
		return;
	} else if (is_args_member(scope, expr)) {
		expr__delete(take_ptr(expr->operands[0]));
		expr->op = EXPR_LEAF;
		expr->kind = ARG_VARIABLE;
	} else if (expr->op == EXPR_LEAF) {
		expr->is_from[SPAN_KEYED] = false;
		expr->is_from[SPAN_CALL] = scope->at.at_return && expr->kind == ARG_NUMBERED;
		if (expr->kind == ARG_VARIABLE && !expr->file)
			replacement = bind_name(binder, expr, is_base);
		if (!replacement)
			move_to_start(binder, expr);
	}
	for (size_t i = 0; !replacement && i < EXPR_MAX_OPERANDS && expr->operands[i]; i++)
		bind_part(binder, &expr->operands[i], has_base && !i);
	if (replacement) {
		expr__delete(expr);
		*slot = replacement;
	}
}

struct expr *expr__bind(const struct expr *expr, const struct name_scope *scope,
			bool prefers_fields)
{
	__cleanup(name_scope__release) struct name_scope own = { .at = scope->at,
								 .sites = scope->sites };
	struct expr *copy = expr__copy(expr);

	if (expr->is_own) {
		own.at.starts[SPAN_KEYED] = NULL;
		array__for_each(field, &scope->fields) {
			if (!expr__needs_start(field->value, SPAN_KEYED))
				array__add(&own.fields, *field);
		}
		scope = &own;
	}
	copy->start_leaves = START_LEAVES_USUAL;
	bind_part(&(struct name_binder){ scope, prefers_fields, expr->start_leaves }, &copy, false);
	return copy;
}

bool expr__needs_start(const struct expr *expr, enum span_kind kind)
{
	if (expr->op == EXPR_SIZEOF)
		return false;
	expr__for_each_operand(operand, expr)
	{
		if (expr__needs_start(*operand, kind))
			return true;
	}
	return expr->is_from[kind];
}
