// SPDX-License-Identifier: GPL-2.0-only
#include "trace/table-keys.h"

#include "base/clock.h"
#include "event/clock-converter.h"
#include "print/text.h"
#include "print/value.h"
#include "trace/tracepoint-fields.h"

/*
 * The probe layer gives every unsigned value a hexadecimal type, but people read sizes in decimal.
 * So only a value of more than this many bits is taken for an address.
 */
#define MAX_DECIMAL_BITS 40

/* One column of one aggregate. */
struct wording {
	const struct probe_arg *arg;
	size_t column;
	struct value_printer printer;
	u64 clock_offset_ns; /* from the monotonic clock to that of the mappings */
};

static void print_address(struct strbuf *out, u64 addr, bool json)
{
	strbuf__addstr(out, json ? "\"" : "");
	print__hex(out, addr);
	strbuf__addstr(out, json ? "\"" : "");
}

static bool is_plain_word(const struct probe_arg *arg, u64 number)
{
	return arg->type.kind == VALUE_HEX && arg->style.display == SHOW_PLAIN &&
	       !arg->style.is_number && !value_style__name(&arg->style, number, arg->type.size);
}

/* Returns whether it was cut, but has no dots to show that. */
static bool print_key(const struct wording *wording, const struct aggregate_row *row,
		      struct strbuf *out)
{
	const struct aggregate_key *key = &row->keys[wording->column];
	const struct probe_arg *arg = wording->arg;
	struct value_printer printer = wording->printer;
	bool json = printer.notation == NOTATION_JSON;
	u64 number = print__load(key->data, min(key->size, 8U), false);

	printer.out = out;
	printer.pid = row->pid;
	printer.time_ns = row->time_ns ? row->time_ns + wording->clock_offset_ns : MACHINE_LATEST;
	if (!arg && row->function)
		print__name(out, row->function, json);
	else if (!arg || (is_plain_word(arg, number) && number >> MAX_DECIMAL_BITS))
		print_address(out, number, json);
	else if (is_plain_word(arg, number))
		print__u64(out, number);
	else
		return value_printer__print(&printer, arg->type, &arg->style, key->data, key->size);
	return false;
}

static void add_key(const struct wording *wording, struct worded_row *worded)
{
	const struct aggregate_key *key = &worded->row->keys[wording->column];
	bool json = wording->printer.notation == NOTATION_JSON, is_cut;
	u8 bit = 1U << wording->column;
	STRBUF(text);

	if (!key->data) {
		worded->unread |= bit;
		strlist__add(&worded->keys, json ? "null" : "(fault)");
		return;
	}
	is_cut = print_key(wording, worded->row, &text);
	if (json && text.data[0] == '"') {
		worded->quoted |= bit;
		strbuf__truncate(&text, text.len - 1);
	}
	/* Text has its dots in JSON too, where bytes and structs must stay as they are. */
	if (key->may_be_cut || (json && is_cut && wording->arg->style.display == SHOW_PLAIN))
		strbuf__addstr(&text, "...");
	worded->cut |= is_cut || key->may_be_cut ? bit : 0;
	/* Text that could be taken for a failed read, or for nothing, is quoted. */
	if (!json && (!text.len || streq(text.data, "(fault)")))
		array__add(&worded->keys, xasprintf("\"%s\"", strbuf__str(&text)));
	else
		strlist__add(&worded->keys, text.data + !!(worded->quoted & bit));
}

struct reworded_key {
	char **plain;
	char *words;
};

DEFINE_ARRAY(reworded_keys, struct reworded_key);

static int compare_keys(const void *a, const void *b)
{
	const struct reworded_key *x = a, *y = b;

	return strcmp(x->words, y->words) ?: strcmp(*x->plain, *y->plain);
}

/* Values that have the same words must not come to share a row, so they are shown as well. */
static void replace_keys(struct reworded_keys *keys)
{
	array__sort(keys, compare_keys);
	for (size_t first = 0, end = 0; first < keys->nr; first = end) {
		bool is_one_value;

		while (end < keys->nr && streq(keys->v[end].words, keys->v[first].words))
			end++;
		is_one_value = streq(*keys->v[first].plain, *keys->v[end - 1].plain);
		for (const struct reworded_key *key = keys->v + first; key < keys->v + end; key++) {
			__autofree char *plain = *key->plain;

			*key->plain = is_one_value ? xstrdup(key->words) :
						     xasprintf("%s (%s)", key->words, plain);
		}
	}
}

/* In text, a tracepoint's numbers and arrays read as they do in its lines. */
static void reword(const struct wording *wording, struct worded_row *rows, size_t nr_rows)
{
	const struct probe_arg *arg = wording->arg;
	__autoarray struct reworded_keys keys = { 0 };
	struct field_printer *printer;

	if (!arg)
		return;
	printer = field_printer__new(arg, wording->printer.symbolizer);
	for (struct worded_row *row = rows; printer && row < rows + nr_rows; row++) {
		const struct aggregate_key *key = &row->row->keys[wording->column];
		STRBUF(words);

		if (key->data && field_printer__print(printer, key->data, key->size, &words))
			array__add(&keys,
				   { &row->keys.v[wording->column], strbuf__detach(&words) });
	}
	replace_keys(&keys);
	array__for_each(key, &keys)
		free(key->words);
	field_printer__delete(printer);
}

void table_keys__word(const struct aggregate *aggregate, size_t nr_keys,
		      struct symbolizer *symbolizer, bool json, struct worded_rows *rows)
{
	clockid_t clock = event_clock(aggregate->event->attr.clockid);
	struct wording wording = {
		.printer = { .notation = json ? NOTATION_JSON : NOTATION_BARE,
			     .symbolizer = symbolizer },
	};
	size_t first = rows->nr;

	if (clock != CLOCK_MONOTONIC)
		wording.clock_offset_ns = clock__now_ns(clock) - clock__now_ns(CLOCK_MONOTONIC);
	array__for_each(row, &aggregate->rows)
		array__add(rows, { .aggregate = aggregate, .row = row });
	for (; first < rows->nr && wording.column < nr_keys; wording.column++) {
		wording.arg = aggregate->columns[wording.column];
		for (size_t i = first; i < rows->nr; i++)
			add_key(&wording, &rows->v[i]);
		if (!json)
			reword(&wording, rows->v + first, rows->nr - first);
	}
}

void worded_rows__name_stacks(struct worded_rows *rows, struct symbolizer *symbolizer, bool json)
{
	array__for_each(row, rows) {
		STRBUF(text);

		symbolizer__print_id(symbolizer, row->row->stack_id, false, json, &text);
		row->stack = xstrdup(strbuf__str(&text));
	}
}

void worded_rows__release(struct worded_rows *rows)
{
	array__for_each(row, rows) {
		strlist__release(&row->keys);
		free(row->stack);
	}
	array__release(rows);
}
