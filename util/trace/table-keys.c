// SPDX-License-Identifier: GPL-2.0-only
#include "trace/table-keys.h"

#include "loader/inspect.h"
#include "trace/tracepoint-fields.h"

struct reworded_key {
	struct aggregate_row *row;
	u64 number;
	char *words;
};

DEFINE_ARRAY(reworded_keys, struct reworded_key);

static int compare_keys(const void *a, const void *b)
{
	const struct reworded_key *x = a, *y = b;

	return strcmp(x->words, y->words) ?: compare(x->number, y->number);
}

static void find_words(const struct aggregate *aggregate, size_t column,
		       struct field_printer *printer, struct reworded_keys *keys)
{
	array__for_each(row, &aggregate->rows) {
		const char *text = row->keys.v[column];
		STRBUF(words);
		u64 number;

		if ((text__to_u64(text, &number) || text__to_s64(text, (s64 *)&number)) &&
		    field_printer__print(printer, &number, sizeof(number), &words))
			array__add(keys, { row, number, strbuf__detach(&words) });
	}
}

/* Numbers that have the same words must not come to share a row, so they are shown as well. */
static void replace_keys(struct reworded_keys *keys, size_t column)
{
	array__sort(keys, compare_keys);
	for (size_t first = 0, end = 0; first < keys->nr; first = end) {
		while (end < keys->nr && streq(keys->v[end].words, keys->v[first].words))
			end++;
		for (size_t i = first; i < end; i++) {
			const struct reworded_key *key = &keys->v[i];
			__autofree char *number = key->row->keys.v[column];

			key->row->keys.v[column] =
				keys->v[first].number == keys->v[end - 1].number ?
					xstrdup(key->words) :
					xasprintf("%s (%s)", key->words, number);
		}
	}
}

/* As with "dev:u32" or "dev=major", an argument with a field's name need not be that field. */
static bool is_redefined(const struct bpf_loader *loader, const struct evsel *evsel,
			 const char *name)
{
	bool has_mask;
	const struct probe_event *listed = bpf_loader__probe_of(loader, evsel, &has_mask);

	for (size_t i = 0; listed && i < probe_event__nr_fields(listed); i++) {
		if (streq(listed->args.v[i].name, name))
			return !streq(listed->args.v[i].text, name);
	}
	return false;
}

void table_keys__reword(struct aggregate *aggregate, const struct aggregate_opts *opts,
			const struct evsel *evsel, const struct sink *sink)
{
	for (size_t column = 0; aggregate->rows.nr && column < opts->by.nr; column++) {
		const char *name = opts->by.v[column];
		struct field_printer *printer = field_printer__new(evsel, name, sink->symbolizer);
		__autoarray struct reworded_keys keys = { 0 };

		if (printer && !is_redefined(sink->loader, evsel, name))
			find_words(aggregate, column, printer, &keys);
		replace_keys(&keys, column);
		array__for_each(key, &keys)
			free(key->words);
		field_printer__delete(printer);
	}
}
