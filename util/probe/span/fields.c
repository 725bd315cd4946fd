// SPDX-License-Identifier: GPL-2.0-only
#include "probe/span/fields.h"

#include <string.h>

#include "base/log.h"
#include "probe/span/kept.h"
#include "probe/syntax/spec-arg.h"

#define DURATION_FIELD "duration"

static int find_field(const struct probe_event *event, const char *name)
{
	for (size_t i = 0; i < probe_event__nr_fields(event); i++) {
		if (streq(event->args.v[i].name, name))
			return (int)i;
	}
	return -1;
}

/* Whether the side itself has a variable, or a field in its record, that can be read. */
static bool has_own(const struct span_side *side, const char *name)
{
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	__cleanup(expr__deletep) struct expr *leaf = expr__of_name(name);
	__cleanup(error__deletep) struct error *err = NULL;

	leaf->is_own = true;
	err = probe_definition__examine(side->request.definition, leaf, &arg);
	return !err && !arg.style.is_literal && !arg.style.is_of_task;
}

/* A tracepoint that lists nothing gives its own fields: of a glob, those that all of it have. */
static void list_implied(const struct probe_span *span, const struct span_side *side,
			 struct strlist *names)
{
	STRLIST(all);

	if (side->is_bare)
		probe_definition__list_record(side->request.definition, &all);
	array__for_each(name, &all) {
		bool is_common = !text__after(*name, "__") && has_own(side, *name);

		for (size_t i = 0; is_common && i < span->sides.nr; i++) {
			STRLIST(others);

			if (span->sides.v[i].request.origin != side->request.origin)
				continue;
			probe_definition__list_record(span->sides.v[i].request.definition, &others);
			is_common = strlist__has(&others, *name);
		}
		if (is_common)
			strlist__add(names, *name);
	}
}

static bool is_first_of_glob(const struct probe_span *span, const struct span_side *side)
{
	return side == span->sides.v || side[-1].request.origin != side->request.origin;
}

static struct error *resolve_listed(struct probe_span *span, const struct span_side *side)
{
	TRY(probe_span__resolve_side(span, side));
	if (!side->is_bare || !span->is_query || !span->makes_samples ||
	    !probe_definition__has_result(side->request.definition, *side->request.event))
		return NULL;
	return probe_definition__add_arg(side->request.definition, "$retval") ?:
		       probe_span__resolve_side(span, side);
}

static struct start_field *add_start_field(struct probe_span *span, const char *name)
{
	array__for_each(field, &span->fields) {
		if (streq(field->own_name, name))
			return field;
	}
	array__add(&span->fields, { xstrdup(name), xstrdup(name), false });
	return &span->fields.v[span->fields.nr - 1];
}

static bool is_key(const struct probe_span *span, const char *name)
{
	probe_span__for_each_start(start, span) {
		int arg = find_field(*start->request.event, name);
		const char *text = arg < 0 ? name : (*start->request.event)->args.v[arg].text;

		if (strlist__has(&start->key_texts, name) || strlist__has(&start->key_texts, text))
			return true;
	}
	return false;
}

/* The end keeps the name. A key is the same at both, so one copy is enough. */
static void yield_name(const struct probe_span *span, struct start_field *field,
		       bool is_shown_at_end)
{
	free(field->name);
	field->name = xasprintf(SPAN_FROM_PREFIX "%s", field->own_name);
	field->is_left_out = is_shown_at_end && is_key(span, field->own_name);
}

static struct error *list_starts(struct probe_span *span)
{
	probe_span__for_each_start(start, span)
		TRY(resolve_listed(span, start));
	probe_span__for_each_start(start, span) {
		STRLIST(implied);

		array__for_each(arg, &(*start->request.event)->args)
			add_start_field(span, arg->name);
		if (is_first_of_glob(span, start))
			list_implied(span, start, &implied);
		/* What nobody has listed must not hide the end's own value of that name. */
		array__for_each(name, &implied) {
			struct start_field *field = add_start_field(span, *name);

			probe_span__for_each_end(end, span) {
				if (streq(field->name, *name) && has_own(end, *name))
					yield_name(span, field, end->is_bare);
			}
		}
	}
	return NULL;
}

static struct error *list_ends(struct probe_span *span)
{
	STRLIST(implied);

	probe_span__for_each_end(end, span) {
		if (is_first_of_glob(span, end)) {
			strlist__release(&implied);
			list_implied(span, end, &implied);
		}
		array__for_each(name, &implied) {
			if (span->makes_samples)
				probe_definition__add_field(end->request.definition, *name,
							    expr__of_name(*name));
			array__for_each(field, &span->fields) {
				if (streq(field->name, *name))
					yield_name(span, field, true);
			}
		}
		TRY(resolve_listed(span, end));
	}
	return NULL;
}

static bool is_listed_at_an_end(const struct probe_span *span, const char *name)
{
	probe_span__for_each_end(end, span) {
		if (find_field(*end->request.event, name) >= 0)
			return true;
	}
	return false;
}

/* Whether an end lists a field of that name, and does not just repeat the start's. */
static bool is_taken(const struct probe_span *span, const char *name)
{
	probe_span__for_each_end(end, span) {
		const struct probe_event *event = *end->request.event;
		int arg = find_field(event, name);

		if (arg >= 0 && !(streq(event->args.v[arg].text, name) &&
				  probe_event__uses_span(event, arg, SPAN_KEYED)))
			return true;
	}
	return streq(name, DURATION_FIELD);
}

static const char *name_end_field(struct probe_span *span)
{
	if (!span->sides.v[span->sides.nr - 2].request.is_end)
		return NULL;
	return is_listed_at_an_end(span, "end") || span->start.has(&span->start, "end", false) ?
		       "span_end" :
		       "end";
}

/* An end may list a variable of that name. */
static const char *name_duration_field(const struct probe_span *span)
{
	probe_span__for_each_end(end, span) {
		const struct probe_event *event = *end->request.event;
		int arg = find_field(event, DURATION_FIELD);

		if (arg >= 0 && event->args.v[arg].style.display != SHOW_DURATION)
			return "span_" DURATION_FIELD;
	}
	return DURATION_FIELD;
}

/* The `end` field is the number of its side, and these are the names of those numbers. */
static void name_ends(const struct probe_span *span, struct value_style *style)
{
	STRLIST(names);

	value_style__release(style);
	*style = (struct value_style){ .is_named = true, .is_number = true };
	probe_span__for_each_end(end, span) {
		const char *own = (*end->request.event)->name;
		__autofree char *name = xstrdup(own);

		for (int i = 2; strlist__has(&names, name); i++) {
			free(name);
			name = xasprintf("%s_%d", own, i);
		}
		value_style__add(style, name, names.nr);
		strlist__add(&names, name);
	}
}

void probe_span__name_ends(const struct probe_span *span)
{
	struct value_style style = { 0 };

	if (!span->end_field)
		return;
	name_ends(span, &style);
	probe_span__for_each_end(end, span) {
		array__for_each(arg, &(*end->request.event)->args) {
			if (!streq(arg->text, span->end_field))
				continue;
			value_style__release(&arg->style);
			arg->style = value_style__copy(&style);
		}
	}
	value_style__release(&style);
}

static void add_shared_fields(const struct probe_span *span, const struct span_side *end,
			      size_t number)
{
	struct expr *value;

	array__for_each(field, &span->fields) {
		if (!span->makes_samples || field->is_left_out ||
		    find_field(*end->request.event, field->name) >= 0)
			continue;
		value = expr__of_name(field->own_name);
		value->is_from[SPAN_KEYED] = true;
		probe_definition__add_field(end->request.definition, field->name, value);
	}
	if (span->end_field) {
		value = expr__new(EXPR_NUMBER, NULL, "%zu", number);
		value->value = (s64)number;
		value->suffix.type = (struct value_type){ .kind = VALUE_SIGNED, .size = 4 };
		probe_definition__add_field(end->request.definition, span->end_field, value);
	}
	if (find_field(*end->request.event, span->duration_field) < 0) {
		value = expr__new(EXPR_LEAF, NULL, "$" DURATION_FIELD);
		value->kind = ARG_DURATION;
		probe_definition__add_field(end->request.definition, span->duration_field, value);
	}
}

struct error *probe_span__list_fields(struct probe_span *span)
{
	size_t number = 0;

	TRY(list_starts(span));
	TRY(list_ends(span));
	array__for_each(field, &span->fields) {
		if (is_taken(span, field->name))
			yield_name(span, field, true);
	}
	span->end_field = name_end_field(span);
	span->duration_field = name_duration_field(span);
	probe_span__for_each_end(end, span)
		add_shared_fields(span, end, number++);
	return NULL;
}

static void add_name(struct strlist *names, const char *name)
{
	if (name && !strlist__has(names, name))
		strlist__add(names, name);
}

static void order_names(const struct probe_span *span, struct strlist *names)
{
	const struct probe_event *last = *span->sides.v[span->sides.nr - 1].request.event;

	array__for_each(field, &span->fields)
		add_name(names, field->is_left_out ? NULL : field->name);
	probe_span__for_each_end(end, span) {
		for (size_t i = 0; i < probe_event__nr_fields(*end->request.event); i++) {
			const char *name = (*end->request.event)->args.v[i].name;

			if (!fetch__uses(&(*end->request.event)->sites.v->fetches[i],
					 FETCH_COMPUTED) &&
			    !streq(name, span->end_field ?: "") &&
			    !streq(name, span->duration_field))
				add_name(names, name);
		}
	}
	add_name(names, span->end_field);
	add_name(names, span->duration_field);
	/* What a program computes comes last, and is the same at every end. */
	for (size_t i = 0; i < probe_event__nr_fields(last); i++)
		add_name(names, last->args.v[i].name);
}

/* Adds to UNITED a field that can hold what each end has under NAME. */
static struct error *unite_field(struct probe_span *span, const char *name,
				 struct probe_event *united)
{
	struct probe_arg *field = NULL;

	probe_span__for_each_end(end, span) {
		int index = find_field(*end->request.event, name);
		const struct probe_arg *arg =
			index < 0 ? NULL : &(*end->request.event)->args.v[index];

		if (!arg)
			continue;
		if (!field) {
			field = probe_event__add_arg(united, name, arg->text);
			field->type = arg->type;
			field->style = value_style__copy(&arg->style);
		}
		if (!probe_arg__is_like(field, arg))
			return probe_span__blame(
				span, end,
				error__hint(
					error__new(
						EINVAL,
						"the field '%s' is another kind of value at an earlier end",
						name),
					"give it another name, as in NAME=%s", name));
		value_style__merge(&field->style, &arg->style);
		if (!value_type__is_string(arg->type))
			field->type = value_type__merge(field->type, arg->type);
	}
	return NULL;
}

/* Makes FIELD argument number POSITION of END. Those before it are in place. */
static void place_field(struct probe_event *end, const struct probe_arg *field, size_t position)
{
	size_t index = position;
	struct probe_arg *arg;

	while (index < end->args.nr && !streq(end->args.v[index].name, field->name))
		index++;
	if (index == end->args.nr) {
		end->absent_fields |= 1ULL << position;
		probe_event__add_arg(end, field->name, field->text)->type = field->type;
		array__for_each(site, &end->sites)
			fetch__set_missing(&site->fetches[index], "only another end has it");
	}
	probe_event__move_arg(end, index, position);
	arg = &end->args.v[position];
	array__for_each(site, &end->sites) {
		if (site->fetches[position].ops.nr && arg->type.size < field->type.size)
			fetch__add_extract(&site->fetches[position], 0, 8 * arg->type.size,
					   arg->type.kind == VALUE_SIGNED);
	}
	/* A string is read from user memory or from the kernel's, as its own end says. */
	if (!value_type__is_string(arg->type))
		arg->type = field->type;
	value_style__release(&arg->style);
	arg->style = value_style__copy(&field->style);
}

struct error *probe_span__unite_fields(struct probe_span *span)
{
	__cleanup(probe_event__deletep) struct probe_event *united = xzalloc(sizeof(*united));
	STRLIST(names);

	probe_span__for_each_end(end, span) {
		(*end->request.event)->ends_span = true;
		(*end->request.event)->has_other_ends = span->end_field;
	}
	if (!span->makes_samples)
		return NULL;
	order_names(span, &names);
	if (names.nr > PROBE_MAX_ARGS)
		return error__hint(error__new(E2BIG, "the span has %zu fields; the limit is %d",
					      names.nr, PROBE_MAX_ARGS),
				   "list fewer after each point");
	array__for_each(name, &names)
		TRY(unite_field(span, *name, united));
	probe_span__for_each_end(end, span) {
		for (size_t i = 0; i < united->args.nr; i++)
			place_field(*end->request.event, &united->args.v[i], i);
	}
	return NULL;
}
