// SPDX-License-Identifier: GPL-2.0-only
#include "run/rendering.h"

#include "print/value.h"

/* This leaves 8 kB of a record for the call chain and the rest. A copy of the stack gives way. */
#define MAX_RAW_SIZE (56U << 10)
/* However long the earlier texts are, each later one has this much room. */
#define LEAST_ROOM 256U
#define DOTS "..."

struct rendered_event {
	struct format_reader reader; /* zeroed if the event has nothing to render */
	bool has_symbols;
};

void rendering__init(struct rendering *rendering, const struct evsel_list *evsels,
		     const struct bpf_loader *loader, struct symbolizer *symbolizer)
{
	__autoarray struct evsel_list shown = { 0 };

	*rendering = (struct rendering){ .symbolizer = symbolizer };
	evsel_list__shown(evsels, &shown);
	array__for_each(evsel, &shown) {
		struct rendered_event *event = array__push(&rendering->events);
		const struct probe_event *probe;
		bool has_mask;

		probe = bpf_loader__probe_of(loader, *evsel, &has_mask);
		if (!probe || !format__first_rendered(probe))
			continue;
		format_reader__init(&event->reader, probe, has_mask);
		event->has_symbols = probe_event__has_symbols(probe);
		rendering->has_symbols |= event->has_symbols;
		rendering->has_old_samples |= event->has_symbols && (*evsel)->attr.write_backward;
	}
}

void rendering__release(struct rendering *rendering)
{
	array__release(&rendering->events);
	strbuf__release(&rendering->raw);
}

bool rendering__applies_to(const struct rendering *rendering, const struct evsel *shown)
{
	return shown->index < rendering->events.nr &&
	       rendering->events.v[shown->index].reader.probe;
}

/* Ends the string that began at START, and makes the field at FIELD lead to it. */
static void end_string(struct strbuf *raw, size_t start, u32 field)
{
	u32 locator;

	strbuf__addch(raw, '\0');
	locator = start | (raw->len - start) << 16;
	memcpy(raw->data + field, &locator, sizeof(locator));
}

/* The length of the longest start of TEXT that fits in ROOM, and splits no escape or character. */
static size_t whole_start(const char *text, size_t room)
{
	size_t len = 0;

	for (size_t next = 0; next <= room; next += text[next] != '\\'    ? 1 :
						    text[next + 1] == 'x' ? 4 :
									    2) {
		if ((text[next] & 0xc0) != 0x80)
			len = next;
	}
	return len;
}

/* Returns whether the text is cut and has no dots: those then go after its quotes. */
static bool add_text(const struct value_printer *printer, const struct probe_arg *arg,
		     const void *data, u32 size, size_t room)
{
	bool is_quoted = printer->notation == NOTATION_BARE, is_cut;
	struct strbuf *raw = printer->out;
	size_t start = raw->len;

	is_cut = value_printer__print(printer, arg->type, &arg->style, data, size);
	if (is_quoted && is_cut)
		strbuf__truncate(raw, raw->len - strlen(DOTS));
	if (raw->len - start >= room) {
		strbuf__truncate(raw, start + whole_start(raw->data + start, room - sizeof(DOTS)));
		strbuf__addstr(raw, is_quoted ? "" : DOTS);
		is_cut = true;
	}
	return is_quoted && is_cut;
}

static void copy_strings(const struct format_reader *reader, const struct sample *sample,
			 struct strbuf *raw)
{
	for (size_t i = 0; i < reader->nr_fields; i++) {
		const struct probe_arg *arg = &reader->probe->args.v[i];
		size_t start = raw->len;
		const char *text;
		u32 size;

		if (!value_type__is_string(arg->type) || format__storage(arg) != STORED_AS_FETCHED)
			continue;
		text = format_reader__field(reader, i, sample->raw, sample->raw_size, &size);
		if (text)
			strbuf__add(raw, text, strnlen(text, size));
		end_string(raw, start, reader->offsets[i]);
	}
}

void rendering__apply(struct rendering *rendering, const struct evsel *shown, struct sample *sample)
{
	const struct rendered_event *event = &rendering->events.v[shown->index];
	const struct format_reader *reader = &event->reader;
	struct strbuf *raw = &rendering->raw;
	struct value_printer printer = { raw, NOTATION_TEXT, rendering->symbolizer,
					 (pid_t)sample->pid, sample->time_ns };
	u64 cut = 0;

	if (sample->raw_size < reader->fixed_size)
		return;
	/* The record of a mapping is older than a sample that needs it, but is in another ring. */
	if (event->has_symbols)
		machine__feed(rendering->symbolizer->machine);
	strbuf__truncate(raw, 0);
	strbuf__add(raw, sample->raw, reader->fixed_size);
	strbuf__extend(raw, reader->stored_size - reader->fixed_size);
	copy_strings(reader, sample, raw);
	for (size_t i = 0; i < reader->nr_fields; i++) {
		const struct probe_arg *arg = &reader->probe->args.v[i];
		enum format_storage storage = format__storage(arg);
		size_t start = raw->len, room;
		const void *data;
		u32 size;

		if (storage == STORED_AS_FETCHED)
			continue;
		room = MAX_RAW_SIZE - start - LEAST_ROOM * (reader->nr_fields - 1 - i);
		printer.notation = storage == STORED_AS_BARE_TEXT ? NOTATION_BARE : NOTATION_TEXT;
		data = format_reader__field(reader, i, sample->raw, sample->raw_size, &size);
		if (data)
			cut |= (u64)add_text(&printer, arg, data, size, room) << i;
		else if (storage != STORED_AS_BARE_TEXT)
			value_printer__print_fault(&printer);
		end_string(raw, start, reader->text_offsets[i]);
	}
	memcpy(raw->data + reader->fixed_size, &cut, sizeof(cut));
	sample->raw = raw->data;
	sample->raw_size = raw->len;
}
