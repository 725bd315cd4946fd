// SPDX-License-Identifier: GPL-2.0-only
#include "probe/expr/arg-list.h"

#include "base/log.h"
#include "probe/arg/value.h"
#include "probe/binary/kernel-binary.h"
#include "probe/expr/record-field.h"

struct list_maker {
	struct arg_specs *list;
	const struct probe_spec *spec;
	struct name_scope *scope;
};

bool probe_spec__needs_variables(const struct probe_spec *spec)
{
	array__for_each(arg, &spec->args) {
		if (expr__find_leaf(arg->value, ARG_VARIABLE) ||
		    expr__find_leaf(arg->value, ARG_RETVAL) || expr__has(arg->value, EXPR_CAST) ||
		    expr__has(arg->value, EXPR_SIZEOF) ||
		    (!spec->point.marker && arg_spec__is_list(arg)) ||
		    (expr__find_leaf(arg->value, ARG_NUMBERED) && !spec->point.marker &&
		     !point_spec__is_function(&spec->point)))
			return true;
	}
	return false;
}

static bool result_needs_entry(const struct name_scope *scope)
{
	array__for_each(site, &scope->sites->list) {
		if (arg_value__result_needs_entry(scope->at.binary, site))
			return true;
	}
	return false;
}

bool arg_list__needs_entry(const struct arg_specs *list, const struct name_scope *scope)
{
	bool has_result = false;

	array__for_each(arg, list) {
		has_result |= !!expr__find_leaf(arg->value, ARG_RETVAL);
		if (expr__needs_start(arg->value, SPAN_CALL) ||
		    (expr__find_leaf(arg->value, ARG_DURATION) && !scope->at.starts[SPAN_KEYED]))
			return scope->at.at_return;
	}
	return has_result && scope->at.at_return && result_needs_entry(scope);
}

static bool is_taken(const struct list_maker *maker, const struct arg_spec *self, const char *name)
{
	if (text__after(name, "common_") || text__after(name, "__probe_")) {
		static const char *const reserved[] = {
			"common_type", "common_flags", "common_preempt_count", "common_pid",
			"common_tgid", "__probe_ip",   "__probe_ret_ip",       "__probe_func",
		};

		for (size_t i = 0; i < ARRAY_SIZE(reserved); i++) {
			if (streq(name, reserved[i]))
				return true;
		}
	}
	array__for_each(arg, maker->list) {
		if (streq(arg->name, name))
			return true;
	}
	array__for_each(arg, &maker->spec->args) {
		if (arg != self && arg->name && streq(arg->name, name))
			return true;
	}
	return false;
}

/* What a field is named after: "p->name" in "str(p->name, n)@exit", or in "*p->name". */
static const struct expr *subject_of(const struct expr *expr)
{
	while (expr->op == EXPR_INDEX || expr->op == EXPR_DEREF || expr->op == EXPR_CAST ||
	       (expr->op >= EXPR_READ && expr->op <= EXPR_AT_USER && expr->op != EXPR_LEN))
		expr = expr->operands[0];
	return expr;
}

/* The last member, or else the variable; anything else goes by its position, as in tracefs. */
static char *default_name(const struct expr *value, size_t position)
{
	const struct expr *subject = subject_of(value);
	bool is_read = expr__has(value, EXPR_READ);
	const char *name = NULL;

	if (subject->op == EXPR_MEMBER || expr__is_leaf(subject, ARG_VARIABLE))
		name = subject->symbol;
	else if (subject->op == EXPR_LEN)
		name = "len";
	else if (expr__is_leaf(subject, ARG_DURATION) || expr__is_leaf(subject, ARG_TASK) ||
		 (expr__is_leaf(subject, ARG_RETVAL) && !is_read))
		name = subject->text;
	if (name)
		return probe_spec__legal_name(name, PROBE_ARG_NAME_MAX);
	return xasprintf("arg%zu", expr__is_leaf(subject, ARG_NUMBERED) && !is_read ?
					   (size_t)subject->value :
					   position);
}

static void warn_of_namesake(const struct list_maker *maker, const struct arg_spec *numbered,
			     const char *wanted, const char *given)
{
	array__for_each(other, maker->list) {
		const char *rest = strstr(other->text, wanted);

		if (streq(other->name, wanted) && !(rest && rest > other->text && rest[-1] == '$'))
			pr_warning("the field '%s' is '%s', so '%s' is called '%s'", wanted,
				   other->text, numbered->text, given);
	}
}

static struct error *choose_name(const struct list_maker *maker, const struct arg_spec *arg,
				 char **name)
{
	__autofree char *base = default_name(arg->value, maker->list->nr + 1);

	if (arg->name && is_taken(maker, arg, arg->name))
		return error__new(
			EEXIST, "the field name '%s' is used twice, or is one of the kernel's own",
			arg->name);
	*name = xstrdup(arg->name ?: base);
	for (int i = 2; !arg->name && is_taken(maker, arg, *name); i++) {
		free(*name);
		*name = xasprintf("%.*s_%d", PROBE_ARG_NAME_MAX - 3, base, i);
	}
	if (expr__is_leaf(subject_of(arg->value), ARG_NUMBERED) && !arg->name &&
	    !expr__has(arg->value, EXPR_READ))
		warn_of_namesake(maker, arg, base, *name);
	return NULL;
}

static struct error *add(const struct list_maker *maker, const struct arg_spec *arg)
{
	struct arg_spec bound = { .operand = arg->operand, .is_hidden = arg->is_hidden };

	if (!arg->is_hidden && maker->list->nr == PROBE_MAX_ARGS)
		return error__new(E2BIG, "there are more than %d arguments", PROBE_MAX_ARGS);
	if (arg->is_hidden)
		bound.name = xasprintf("#%u", arg->operand);
	else
		TRY(choose_name(maker, arg, &bound.name));
	bound.text = xstrdup(arg->text);
	bound.value = expr__bind(arg->value, maker->scope, arg->operand);
	array__add(maker->list, bound);
	if (!arg->operand)
		array__add(&maker->scope->fields, { bound.name, bound.text, bound.value });
	return NULL;
}

/* NAME need not be one that could be typed. */
static struct error *add_by_name(const struct list_maker *maker, const char *name)
{
	__cleanup(arg_spec__release) struct arg_spec arg = { 0 };

	if (maker->spec->point.marker)
		return arg_spec__parse(name, &arg) ?: add(maker, &arg);
	arg.text = xstrdup(name);
	arg.value = expr__of_name(name);
	return add(maker, &arg);
}

/* Lists the variables that can be read at any site, in the order of the source. */
static struct error *list_variables(const struct list_maker *maker, const struct arg_spec *list,
				    struct strlist *names)
{
	const struct binary_sites *sites = maker->scope->sites;
	struct binary *binary = maker->scope->at.binary;
	STRLIST(seen);
	STRLIST(readable);
	STRBUF(left_out);
	bool described = false;

	if (maker->scope->at.at_return && list->value->kind == ARG_VARS)
		return error__new(EINVAL,
				  "cannot read '%s': locals are gone when a function returns",
				  list->text);
	array__for_each(site, &sites->list) {
		__cleanup(source_variables__release) struct source_variables variables = { 0 };

		arg_value__list_variables(binary, site, &variables);
		described |= (site->source && source_site__has_types(site->source)) ||
			     site->marker || variables.list.nr;
		array__for_each(variable, &variables.list) {
			if (list->value->kind == ARG_PARAMS && !variable->is_parameter)
				continue;
			if (!strlist__has(&seen, variable->name))
				strlist__add(&seen, variable->name);
			if (variable->is_scalar && variable->is_readable &&
			    !strlist__has(&readable, variable->name))
				strlist__add(&readable, variable->name);
		}
		if (readable.nr > PROBE_MAX_ARGS)
			return error__new(E2BIG, "'%s' stands for more than %d values", list->text,
					  PROBE_MAX_ARGS);
	}
	if (!described && (binary->kind == BINARY_USER || !sites->list.v->has_entry_regs ||
			   !kernel_binary__btf(binary)))
		return binary__hint_dwarf(
			binary, error__new(ENODATA, "cannot read '%s': nothing describes %s",
					   list->text, sites->list.v->label));
	array__for_each(name, &seen) {
		if (strlist__has(&readable, *name))
			strlist__add(names, *name);
		else
			strbuf__add_item(&left_out, ", ", *name);
	}
	if (left_out.len)
		pr_warning(
			"'%s' of '%s' leaves out what is not a number or cannot be read there: %s",
			list->text, maker->spec->point.text, left_out.data);
	return NULL;
}

static struct error *add_each(const struct list_maker *maker, const struct arg_spec *list)
{
	STRLIST(names);

	if (maker->scope->at.record)
		record__list_fields(maker->scope->at.record, &names);
	else
		TRY(list_variables(maker, list, &names));
	array__for_each(name, &names) {
		if (!maker->scope->at.record || !text__after(*name, "__"))
			TRY(add_by_name(maker, *name));
	}
	return NULL;
}

struct error *arg_list__make(struct arg_specs *list, const struct probe_spec *spec,
			     struct name_scope *scope)
{
	const struct list_maker maker = { list, spec, scope };

	array__for_each(arg, &spec->args) {
		if (!arg->is_hidden)
			TRY(arg_spec__is_list(arg) ? add_each(&maker, arg) : add(&maker, arg));
	}
	array__for_each(arg, &spec->args) {
		if (arg->is_hidden)
			TRY(add(&maker, arg));
	}
	return NULL;
}
