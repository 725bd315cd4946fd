// SPDX-License-Identifier: GPL-2.0-only
/*
 * The compiler asks for values while it only tries an expression, too. So each value gets a number
 * when it is first wanted, and those that the final fetches use are numbered anew at the end.
 */
#include "probe/span/kept.h"

#include "base/log.h"

static bool has_name(const struct span_side *side, const char *name, bool or_of_task)
{
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	__cleanup(expr__deletep) struct expr *leaf = expr__of_name(name);
	__cleanup(error__deletep) struct error *err =
		probe_definition__examine(side->request.definition, leaf, &arg);

	return !err && !arg.style.is_literal && (or_of_task || !arg.style.is_of_task);
}

static bool any_start_has(struct probe_span *span, const char *name, bool or_of_task)
{
	probe_span__for_each_start(side, span) {
		if (has_name(side, name, or_of_task))
			return true;
	}
	return false;
}

static bool start_has(struct span_start *start, const char *name, bool or_variable)
{
	struct probe_span *span = (struct probe_span *)start;
	const char *own_name = text__after(name, SPAN_FROM_PREFIX);
	bool has;

	array__for_each(field, &span->fields) {
		if (streq(field->name, name))
			return true;
	}
	if (!or_variable || strlist__has(&span->unknown_names, name))
		return false;
	if (strlist__has(&span->known_names, name))
		return true;
	has = any_start_has(span, name, false) || (own_name && any_start_has(span, own_name, true));
	strlist__add(has ? &span->known_names : &span->unknown_names, name);
	return has;
}

/* Gives the variables in EXPR the names that they have at the start. */
static void drop_prefixes(struct probe_span *span, struct expr *expr)
{
	const char *own_name = expr__is_leaf(expr, ARG_VARIABLE) ?
				       text__after(expr->symbol, SPAN_FROM_PREFIX) :
				       NULL;

	expr__for_each_operand(operand, expr) drop_prefixes(span, *operand);
	if (own_name && !any_start_has(span, expr->symbol, false)) {
		free(expr->text);
		expr->text = xstrdup(own_name);
		free(expr->symbol);
		expr->symbol = xstrdup(expr->text);
	}
}

/* False if one field cannot hold both. */
static bool merge_operand(struct operand *merged, const struct operand *other)
{
	if (!probe_arg__is_like(&(struct probe_arg){ .type = merged->type, .style = merged->style },
				&(struct probe_arg){ .type = other->type, .style = other->style }))
		return false;
	value_style__merge(&merged->style, &other->style);
	operand__merge_source(merged, other);
	if (!value_type__is_string(other->type))
		merged->type = value_type__merge(merged->type, other->type);
	return true;
}

static void ask_starts(struct probe_span *span, struct wanted_value *wanted)
{
	__cleanup(error__deletep) struct error *first_err = NULL;
	bool is_found = false;

	wanted->is_at = xcalloc(span->sides.nr, sizeof(*wanted->is_at));
	probe_span__for_each_start(side, span) {
		OPERAND(here);
		struct error *err = probe_definition__examine_operand(side->request.definition,
								      wanted->value, &here);

		wanted->is_at[side - span->sides.v] =
			!err && (!is_found || merge_operand(&wanted->found, &here));
		if (!err && !is_found)
			operand__move(&wanted->found, &here);
		is_found |= !err;
		error__keep_first(&first_err, err);
	}
	if (!is_found)
		wanted->err = error__wrap(take_ptr(first_err), "at the span's start");
}

static struct error *keep_at_start(struct span_start *start, const struct expr *value,
				   size_t *index, struct operand *kept)
{
	struct probe_span *span = (struct probe_span *)start;
	__cleanup(expr__deletep) struct expr *own = expr__copy(value);
	const struct wanted_value *wanted;

	drop_prefixes(span, own);
	for (*index = 0;
	     *index < span->wanted.nr && !expr__equal(span->wanted.v[*index].value, own);)
		++*index;
	if (*index == span->wanted.nr) {
		array__add(&span->wanted, { .value = take_ptr(own) });
		ask_starts(span, &span->wanted.v[*index]);
	}
	wanted = &span->wanted.v[*index];
	if (wanted->err)
		return error__copy(wanted->err);
	*kept = operand__copy(&wanted->found);
	return NULL;
}

void probe_span__init_start(struct probe_span *span)
{
	span->start = (struct span_start){ .keep = keep_at_start, .has = start_has };
}

/* For each value that is kept, its index among those that were wanted. */
DEFINE_ARRAY(kept_order, size_t);

static void renumber(struct fetch *fetch, struct kept_order *order)
{
	array__for_each(op, &fetch->ops) {
		size_t number = 0;

		if (op->code != FETCH_SAVED || op->size != SPAN_KEYED)
			continue;
		while (number < order->nr && order->v[number] != (size_t)op->value)
			number++;
		if (number == order->nr)
			array__add(order, op->value);
		op->value = (s64)number;
	}
}

static void find_used(const struct probe_span *span, struct probe_event *end,
		      struct kept_order *order)
{
	for (size_t i = 0; i < end->args.nr; i++) {
		bool is_used = span->makes_samples || !span->is_query || end->args.v[i].is_hidden;

		array__for_each(site, &end->sites) {
			if (is_used)
				renumber(&site->fetches[i], order);
			else if (fetch__uses(&site->fetches[i], FETCH_SAVED) &&
				 fetch__uses_span(&site->fetches[i], SPAN_KEYED))
				fetch__set_missing(&site->fetches[i], "the table does not use it");
		}
	}
}

static struct error *keep_at(struct probe_span *span, const struct span_side *start,
			     const struct kept_order *order)
{
	u32 operands[PROBE_MAX_ARGS] = { 0 };

	for (size_t i = 0; i < order->nr; i++) {
		const struct wanted_value *wanted = &span->wanted.v[order->v[i]];

		if (wanted->is_at[start - span->sides.v])
			operands[i] = probe_definition__add_operand(start->request.definition,
								    wanted->value, true);
		else
			log__about(
				LOG_WARNING, "starts",
				"a value reads as failed in the spans from some starts",
				(*start->request.event)->name,
				"'%s' reads as failed in the spans from %s, which has no such value, or one of another kind",
				wanted->value->text, (*start->request.event)->name);
	}
	TRY(probe_span__resolve_side(span, start));
	for (size_t i = 0; i < order->nr; i++)
		start->request.args->kept[i] =
			operands[i] ?
				probe_event__find_operand(*start->request.event, operands[i]) :
				-1;
	return NULL;
}

struct error *probe_span__keep_values(struct probe_span *span)
{
	__autoarray struct kept_order order = { 0 };

	probe_span__for_each_end(end, span)
		find_used(span, *end->request.event, &order);
	if (order.nr > PROBE_MAX_ARGS)
		return error__new(E2BIG, "more than %d values are kept from the span's start",
				  PROBE_MAX_ARGS);
	span->kept = xzalloc(sizeof(*span->kept));
	array__for_each(index, &order) {
		const struct wanted_value *wanted = &span->wanted.v[*index];
		struct probe_arg *arg =
			probe_event__add_arg(span->kept, wanted->value->text, wanted->value->text);

		arg->type = wanted->found.type;
		arg->style = value_style__copy(&wanted->found.style);
	}
	probe_span__for_each_start(start, span)
		TRY(keep_at(span, start, &order));
	return NULL;
}
