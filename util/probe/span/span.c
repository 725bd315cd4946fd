// SPDX-License-Identifier: GPL-2.0-only
#include "probe/span/span.h"

#include "probe/span/fields.h"
#include "probe/span/kept.h"
#include "probe/span/keys.h"

struct probe_span *probe_span__new(bool makes_samples, bool is_query)
{
	struct probe_span *span = xzalloc(sizeof(*span));

	span->makes_samples = makes_samples;
	span->is_query = is_query;
	probe_span__init_start(span);
	return span;
}

void probe_span__add_side(struct probe_span *span, const struct side_request *request)
{
	if (request->is_end)
		probe_definition__set_start(request->definition, &span->start);
	array__add(&span->sides, { .request = *request,
				   .is_bare = !probe_definition__nr_args(request->definition) });
}

struct error *probe_span__list(struct probe_span *span)
{
	TRY(probe_span__split_keys(span));
	TRY(probe_span__list_fields(span));
	TRY(probe_span__update_ends(span));
	return probe_span__bind_keys(span);
}

void probe_span__list_start_values(const struct probe_span *span, struct strlist *texts)
{
	array__for_each(field, &span->fields)
		strlist__add(texts, field->own_name);
	for (size_t i = 0; !span->fields.nr && i < span->sides.v->key_texts.nr; i++)
		strlist__add(texts, span->sides.v->key_texts.v[i]);
}

struct error *probe_span__update_ends(struct probe_span *span)
{
	probe_span__for_each_end(end, span)
		TRY(probe_span__resolve_side(span, end));
	probe_span__name_ends(span);
	return NULL;
}

struct error *probe_span__finish(struct probe_span *span, struct span_key *key,
				 struct probe_event **kept)
{
	TRY(probe_span__update_ends(span));
	TRY(probe_span__keep_values(span));
	TRY(probe_span__unite_fields(span));
	*key = span->key;
	*kept = take_ptr(span->kept);
	return probe_span__find_keys(span);
}

size_t probe_span__failed_side(const struct probe_span *span)
{
	const struct span_side *side = span->failed ?: span->sides.v;

	while (!span->failed && !side->request.is_end)
		side++;
	return side - span->sides.v;
}

void probe_span__delete(struct probe_span *span)
{
	if (!span)
		return;
	array__for_each(side, &span->sides)
		strlist__release(&side->key_texts);
	array__for_each(field, &span->fields) {
		free(field->name);
		free(field->own_name);
	}
	array__for_each(wanted, &span->wanted) {
		expr__delete(wanted->value);
		operand__release(&wanted->found);
		free(wanted->is_at);
		error__delete(wanted->err);
	}
	array__release(&span->sides);
	array__release(&span->fields);
	array__release(&span->wanted);
	strlist__release(&span->known_names);
	strlist__release(&span->unknown_names);
	probe_event__delete(span->kept);
	free(span);
}
