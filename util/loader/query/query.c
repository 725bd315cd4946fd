// SPDX-License-Identifier: GPL-2.0-only
#include "loader/query/query.h"

#include "base/log.h"
#include "base/text.h"
#include "loader/image/by-name.h"
#include "loader/query/table-code.h"
#include "probe/syntax/parse.h"

static struct error *parse_operand(const char *text, struct expr **value)
{
	__autofree char *name = xstrndup(text, strcspn(text, "="));
	const char *rest = text + strlen(name);
	struct error *err = error__wrap(expr__parse(text, value), "bad field '%s'", text);

	if (err && *rest && rest[1] != '=' && text__is_identifier(name))
		return error__hint(
			err,
			"to name a value, put '%s' among the probe's arguments, and write '%s' here",
			text, name);
	TRY(err);
	if (expr__find_leaf(*value, ARG_PARAMS) || expr__find_leaf(*value, ARG_VARS))
		return error__new(EINVAL, "'%s' does not name one value", text);
	return NULL;
}

struct error *query__new(const char *filter, const struct aggregate_opts *aggregate,
			 struct query **result)
{
	struct query *query = *result = xmalloc(sizeof(*query));

	*query =
		(struct query){ .filter_text = filter, .kind = aggregate->kind, .opts = aggregate };
	if (filter)
		TRY(expr__parse_filter(filter, &query->filter));
	if (filter && (expr__find_leaf(query->filter, ARG_PARAMS) ||
		       expr__find_leaf(query->filter, ARG_VARS)))
		return error__new(EINVAL, "filter: $params and $vars do not name one value");
	if (aggregate->value)
		TRY(parse_operand(aggregate->value, &query->value));
	if (aggregate->by.nr > AGGREGATE_MAX_KEYS)
		return error__new(E2BIG, "--by takes at most %d fields", AGGREGATE_MAX_KEYS);
	array__for_each(key, &aggregate->by)
		TRY(parse_operand(*key, array__push(&query->keys)));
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
	filter__delete(bound->filter);
	aggregate_map__release(&bound->table);
	open_query__delete(bound->open);
	free(bound->is_tested);
	free(bound);
}

static bool means_function(const struct query_subject *subject, const struct expr *key)
{
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	__cleanup(error__deletep) struct error *err = NULL;

	if (!streq(key->text, "func") || probe_event__find_arg(subject->listed, "func") >= 0)
		return false;
	if (subject->listed->is_tracepoint)
		err = probe_definition__examine(subject->definition, key, &arg);
	return err || !subject->listed->is_tracepoint;
}

/* These are bpftrace's keys. */
static struct error *hint_key(struct error *err, const char *text)
{
	if (err && (streq(text, "kstack") || streq(text, "ustack")))
		return error__hint(err,
				   "the key 'stack' has both the kernel's and the user's frames");
	return err && streq(text, "probe") ? error__hint(err, "the key 'func' names the site") :
					     err;
}

static struct error *bind_key(const struct query_subject *subject, const struct expr *expr,
			      struct table_key *key)
{
	key->is_function = means_function(subject, expr);
	if (key->is_function)
		return NULL;
	TRY(hint_key(query_subject__bind(subject, expr, USE_ANY, &key->value), expr->text));
	if (key->value.arg.style.may_be_text && !subject->listed->is_tracepoint)
		pr_notice("'%s' is counted by its address; '%s:string' is the text there",
			  expr->text, expr->text);
	return value_style__check_not_float(&key->value.arg.style, key->value.arg.text);
}

static struct error *bind_table(const struct query *query, const struct query_subject *subject,
				struct aggregate_map *table)
{
	const struct probe_arg *arg = &table->value.arg;

	table->kind = query->kind;
	table->by_stack = query->opts->by_stack;
	array__for_each(key, &query->keys)
		TRY(bind_key(subject, *key, array__push(&table->keys)));
	if (!query->value)
		return NULL;
	if (means_function(subject, query->value))
		return error__new(EINVAL, "'%s' is not a number", query->value->text);
	TRY(query_subject__bind(subject, query->value, USE_NUMBER, &table->value));
	if (value_type__is_string(arg->type))
		return error__new(EINVAL, "'%s' is not a number", query->value->text);
	/* A register of no known type is taken whole, although an int fills only half of it. */
	if (arg->style.is_untyped)
		pr_notice(
			"%s: '%s' is taken as 64 bits without a sign; write ':s32' after it for an int, ':s64' for a long, or ':u64'",
			subject->listed->name, query->value->text);
	return value_style__check_not_float(&arg->style, arg->text);
}

struct error *query__bind(struct query *query, struct probe_definition *definition,
			  const struct probe_event *listed, struct bound_query **result)
{
	const struct query_subject subject = { definition, listed,
					       .makes_samples =
						       !query->kind && !query->is_of_span };
	struct bound_query *bound = *result = xzalloc(sizeof(*bound));

	bound->query = query;
	if (query->filter)
		TRY(filter__bind(query->filter, query->filter_text, &subject, &bound->filter));
	return bind_table(query, &subject, &bound->table);
}

/*
 * A bare name in the filter may well be meant for the end's value, and is then refused. In a table
 * or a line it can only be the start's.
 */
struct error *query__bind_open(struct query *query, struct probe_definition *definition,
			       const struct probe_event *listed, const struct open_role *role,
			       struct bound_query **result)
{
	struct query_subject subject = { .definition = definition, .listed = listed };
	struct bound_query *bound = *result = xmalloc(sizeof(*bound));

	*bound = (struct bound_query){ .query = query,
				       .table.kind = query->kind,
				       .keeps_none = true,
				       .filter_chooses = role->filter_chooses };
	subject.start_leaves = role->filter_chooses ? START_LEAVES_USUAL : START_LEAVES_OF_TASK;
	if (query->filter && (role->reports || role->filter_chooses))
		TRY(filter__bind(query->filter, query->filter_text, &subject, &bound->filter));
	if (!role->reports)
		return NULL;
	subject.start_leaves = START_LEAVES_ALL;
	TRY(bind_table(query, &subject, &bound->table));
	return open_query__bind(&subject, role->kind,
				query->opts->lists_spans ? role->fields : NULL, &bound->table,
				&bound->open);
}

static const struct filter *filter_of_open(const struct bound_query *bound)
{
	return bound->filter_chooses ? NULL : bound->filter;
}

static struct error *check_chooser(const struct bound_query *bound, const struct probe_event *event)
{
	for (size_t i = 0; bound->filter_chooses && i < event->args.nr; i++) {
		if (bound->is_tested[i] && probe_event__uses_span(event, i, SPAN_KEYED))
			return error__new(
				EINVAL,
				"this filter tells the ends from the starts, so with --outstanding it cannot test '%s'",
				event->args.v[i].text);
	}
	return NULL;
}

struct error *bound_query__set_event(struct bound_query *bound, const struct probe_event *event)
{
	bound->is_tested = xcalloc(event->args.nr + 1, sizeof(*bound->is_tested));
	filter__mark_args(bound->filter, event, bound->is_tested);
	aggregate_map__lay_out(&bound->table, bound->query->opts);
	TRY(check_chooser(bound, event));
	if (!bound->open)
		return NULL;
	return open_query__set_event(bound->open, filter_of_open(bound), &bound->table, event);
}

struct error *bound_query__load_reader(struct bound_query *bound, const struct wrapping *wrapping,
				       const struct span_store *store)
{
	return open_query__load(bound->open, wrapping, store, filter_of_open(bound),
				&bound->query->globs);
}

static struct error *create_globs(const struct filter *filter, struct glob_maps *globs)
{
	if (!filter)
		return NULL;
	if (filter__is_glob(filter))
		return glob_maps__add(globs, strbuf__str(&filter->text));
	return create_globs(filter->parts[0], globs) ?: create_globs(filter->parts[1], globs);
}

struct error *bound_query__create_maps(struct bound_query *bound)
{
	return create_globs(bound->filter, &bound->query->globs);
}

static void emit_guess(const struct wrapping *wrapping, struct insns *code, struct label *dropped,
		       struct label *unread)
{
	const struct bound_query *bound = wrapping->query.query;

	emit_filter_guess(wrapping, code, bound->filter, &bound->query->globs, dropped, unread);
}

static void emit_row(const struct wrapping *wrapping, struct insns *code)
{
	const struct bound_query *bound = wrapping->query.query;

	emit_table_update(wrapping, code, &bound->table);
}

void bound_query__add_to(const struct bound_query *bound, bool is_body, struct wrapping *wrapping)
{
	bool counts = bound->table.kind && !bound->keeps_none;
	bool tests = bound->filter && (!bound->keeps_none || bound->filter_chooses);

	wrapping->query = (struct query_code){
		.query = bound,
		.emit_guess = tests ? emit_guess : NULL,
		.emit_row = counts ? emit_row : NULL,
		.is_tested = tests ? bound->is_tested : NULL,
		.is_body = is_body,
	};
	wrapping->scratch =
		max(wrapping->scratch, filter__stack_size(bound->filter, wrapping->env.probe));
	if (counts)
		aggregate_map__reserve_stack(&bound->table, wrapping);
}

void bound_query__emit(const struct bound_query *bound, const struct wrapping *wrapping,
		       struct insns *code)
{
	struct label dropped = { 0 };

	if (wrapping->takes_verdicts)
		emit_jump_if(code, BPF_JNE, R2, 0, &dropped);
	if (bound->filter && !bound->keeps_none)
		emit_filter(wrapping, code, bound->filter, &bound->query->globs, &dropped);
	emit_return(code, !bound->keeps_none);
	if (label__bind(&dropped, code))
		emit_return(code, 0);
}
