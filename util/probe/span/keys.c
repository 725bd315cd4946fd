// SPDX-License-Identifier: GPL-2.0-only
#include "probe/span/keys.h"

#include <string.h>

#include "arch/abi.h"
#include "kernel/procfs.h"
#include "probe/syntax/parse.h"

/* What the sides so far have for one part of the key. */
struct part_survey {
	const char *first_text;
	bool is_text, is_uncounted, is_unbounded;
	u32 typed_size, longest;
};

struct error *probe_span__split_keys(struct probe_span *span)
{
	const char *text = NULL;

	array__for_each(side, &span->sides)
		text = text ?: side->request.key_text;
	if (!text)
		return NULL;
	array__for_each(side, &span->sides) {
		const struct strlist *first = &span->sides.v->key_texts;
		struct error *err = NULL;

		text = side->request.key_text ?: text;
		strlist__split_outside(&side->key_texts, text, ",");
		if (!side->key_texts.nr)
			err = error__new(EINVAL, "the key is empty");
		else if (side->key_texts.nr > SPAN_MAX_KEYS)
			err = error__new(E2BIG, "a key has at most %d values", SPAN_MAX_KEYS);
		else if (side->key_texts.nr != first->nr)
			err = error__new(
				EINVAL,
				"the key '%s' has %zu value%s, and the first side's has %zu", text,
				side->key_texts.nr, side->key_texts.nr == 1 ? "" : "s", first->nr);
		TRY(probe_span__blame(span, side, err));
	}
	return NULL;
}

static struct error *add_to_survey(struct part_survey *survey, const char *text,
				   const struct probe_arg *arg)
{
	bool is_text = value_type__is_string(arg->type);
	u64 longest = arg->style.is_of_task ? TASK_COMM_LEN : arg->style.max_length;

	if (arg->style.layout && arg->style.layout->kind != LAYOUT_ARRAY)
		return error__hint(error__new(EINVAL, "it is a struct"),
				   "name its members, or take its address");
	if (survey->first_text && survey->is_text != is_text)
		return error__hint(
			error__new(EINVAL, "it is a %s, and the first side's '%s' is not",
				   is_text ? "string" : "number", survey->first_text),
			"':string' after a pointer compares its text, and ':x64' its address");
	survey->first_text = survey->first_text ?: text;
	survey->is_text = is_text;
	survey->is_uncounted |= !value_type__is_counted(arg->type);
	survey->is_unbounded |= !longest || longest > SPAN_KEY_TEXT_SIZE;
	survey->longest = max(survey->longest, (u32)longest);
	if (!arg->style.is_untyped)
		survey->typed_size = max(survey->typed_size, arg->type.size);
	return NULL;
}

static struct error *bind_part(struct span_side *side, size_t index, struct part_survey *survey)
{
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	const char *text = side->key_texts.v[index];
	EXPR(value);

	TRY(expr__parse(text, &value));
	if (expr__find_leaf(value, ARG_PARAMS) || expr__find_leaf(value, ARG_VARS))
		return error__new(EINVAL, "it does not name one value");
	value->is_own = true;
	TRY(probe_definition__examine(side->request.definition, value, &arg));
	side->key_operands[index] =
		probe_definition__add_operand(side->request.definition, value, true);
	return add_to_survey(survey, text, &arg);
}

static void lay_out(struct span_key *key, const struct part_survey *surveys)
{
	u32 nr_texts = 0;

	for (size_t i = 0; i < key->nr_parts; i++)
		nr_texts += surveys[i].is_text;
	for (size_t i = 0; i < key->nr_parts; i++) {
		const struct part_survey *survey = &surveys[i];
		u32 room = SPAN_KEY_TEXT_SIZE / max(nr_texts, 1U) / 8 * 8;

		if (!survey->is_unbounded)
			room = min(room, round_up(survey->longest + 2, 8U));
		key->parts[i] = (struct span_key_part){
			.is_text = survey->is_text,
			.is_untyped = !survey->is_text && !survey->typed_size,
			.has_length = !survey->is_uncounted,
			.size = survey->is_text    ? room :
				survey->typed_size ?:
						     sizeof(u64),
		};
	}
}

/* The C functions in a Go program have no package. */
static bool runs_in_goroutines(const struct probe_span *span)
{
	array__for_each(side, &span->sides) {
		array__for_each(site, &(*side->request.event)->sites) {
			if (!(*side->request.event)->is_go || !strchr(site->function ?: "", '.'))
				return false;
		}
	}
	return true;
}

/* A new goroutine may get the descriptor of one that has ended, but never its number. */
static struct expr *goroutine_of(bool by_number)
{
	struct expr *value = expr__new(EXPR_LEAF, NULL, "g");

	value->kind = ARG_REGISTER;
	value->value = arch__go_goroutine_reg();
	if (by_number) {
		value = expr__new(EXPR_CAST, value, "(runtime.g *)g");
		value->symbol = xstrdup("runtime.g *");
		value = expr__new(EXPR_MEMBER, value, "g->goid");
		value->symbol = xstrdup("goid");
	}
	value->is_own = true;
	return value;
}

static bool can_read_everywhere(const struct probe_span *span, const struct expr *value)
{
	array__for_each(side, &span->sides) {
		__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
		__cleanup(error__deletep) struct error *err =
			probe_definition__examine(side->request.definition, value, &arg);

		if (err)
			return false;
	}
	return true;
}

static void bind_goroutine(struct probe_span *span)
{
	__cleanup(expr__deletep) struct expr *number = goroutine_of(true);
	__cleanup(expr__deletep) struct expr *address = goroutine_of(false);
	const struct expr *value = can_read_everywhere(span, number) ? number : address;

	array__for_each(side, &span->sides)
		side->key_operands[0] =
			probe_definition__add_operand(side->request.definition, value, true);
	span->key = (struct span_key){ SPAN_IN_PROCESS, 1, { { .size = sizeof(u64) } } };
}

struct error *probe_span__bind_keys(struct probe_span *span)
{
	struct part_survey surveys[SPAN_MAX_KEYS] = { 0 };
	struct span_key *key = &span->key;

	key->nr_parts = span->sides.v->key_texts.nr;
	key->domain = key->nr_parts ? SPAN_IN_MACHINE : SPAN_IN_THREAD;
	if (!key->nr_parts && runs_in_goroutines(span)) {
		bind_goroutine(span);
		return NULL;
	}
	array__for_each(side, &span->sides) {
		for (size_t i = 0; i < key->nr_parts; i++) {
			struct error *err = error__wrap(bind_part(side, i, &surveys[i]), "key '%s'",
							side->key_texts.v[i]);

			if (!side->request.key_text)
				err = error__hint(
					err,
					"this side has no key of its own, and so takes another's");
			TRY(probe_span__blame(span, side, err));
		}
		if (key->nr_parts && (*side->request.event)->is_user)
			key->domain = SPAN_IN_PROCESS;
	}
	lay_out(key, surveys);
	return NULL;
}

struct error *probe_span__find_keys(struct probe_span *span)
{
	array__for_each(side, &span->sides) {
		const struct probe_event *event = *side->request.event;

		for (size_t i = 0; i < span->key.nr_parts; i++) {
			size_t arg = probe_event__find_operand(event, side->key_operands[i]);

			side->request.args->key[i] = arg;
			if (probe_event__uses_span(event, arg, SPAN_KEYED))
				return probe_span__blame(
					span, side,
					error__new(EINVAL,
						   "the key '%s' needs the span that it is to find",
						   event->args.v[arg].text));
		}
	}
	return NULL;
}
