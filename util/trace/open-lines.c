// SPDX-License-Identifier: GPL-2.0-only
#include "trace/open-lines.h"

#include "print/text.h"
#include "print/value.h"
#include "profile/counter.h"
#include "trace/probe-fields.h"

struct open_printer {
	struct lines *lines;
	const struct tables_opts *opts;
	bool follows_text;
	struct strbuf *out;
	struct field_printers fields; /* for each column of the spans that are being printed */
};

static u32 number_of(const struct open_span *span, enum open_value which)
{
	return print__load(span->values[which].data ?: "", span->values[which].size, false);
}

static void print_fields(const struct open_printer *printer, const struct open_spans *spans,
			 const struct open_span *span)
{
	const struct value_printer values = { printer->out,
					      printer->opts->json ? NOTATION_JSON : NOTATION_TEXT,
					      printer->opts->symbolizer,
					      (pid_t)number_of(span, OPEN_PID), span->start_ns };
	const struct aggregate_key *age = &span->values[OPEN_AGE];

	for (size_t i = OPEN_FIRST_FIELD; i < spans->columns.nr; i++) {
		const struct probe_arg *arg = spans->columns.v[i];

		if (arg && !streq(arg->text, "duration"))
			print__field(&values, arg->text, arg, printer->fields.v[i],
				     span->values[i].data, span->values[i].size);
	}
	print__field(&values, "duration", spans->columns.v[OPEN_AGE], NULL, age->data, age->size);
}

static void print_span(const struct open_printer *printer, const struct open_spans *spans,
		       const struct open_span *span)
{
	struct strbuf *out = printer->out;
	bool json = printer->opts->json;

	strbuf__addstr(out, json ? "{" : "");
	times__print(&printer->lines->times, span->start_ns, out);
	strbuf__addstr(out, json ? "" : " ");
	print__task(out, span->values[OPEN_COMM].data ?: "?", number_of(span, OPEN_PID),
		    number_of(span, OPEN_TID), json);
	if (json)
		strbuf__addf(out, ",\"cpu\":%u,\"event\":", number_of(span, OPEN_CPU));
	else
		strbuf__addch(out, ' ');
	print__name(out, json ? spans->event->name : short_event_name(spans->event), json);
	if (json)
		strbuf__addf(out, ",\"outstanding\":true,\"final\":%s,\"fields\":{",
			     printer->opts->is_final ? "true" : "false");
	else
		strbuf__addch(out, ':');
	print_fields(printer, spans, span);
	strbuf__addstr(out, json ? "},\"stack\":" : "");
	symbolizer__print_id(printer->opts->symbolizer, span->stack_id, true, json, out);
	strbuf__addstr(out, json ? "}\n" : "\n");
}

static int compare_starts(const void *a, const void *b)
{
	return compare(((const struct open_span *)a)->start_ns,
		       ((const struct open_span *)b)->start_ns);
}

static void print_spans(struct open_spans *spans, void *arg)
{
	struct open_printer *printer = arg;

	stack_counter__receive(printer->opts->symbolizer->stacks);
	array__sort(&spans->list, compare_starts);
	if (!printer->opts->json) {
		strbuf__addstr(printer->out, printer->follows_text ? "\n" : "");
		print__name(printer->out, short_event_name(spans->event), false);
		strbuf__addf(printer->out, "%s: %zu\n", printer->opts->when, spans->list.nr);
		printer->follows_text = true;
	}
	array__for_each(column, &spans->columns)
		array__add(&printer->fields,
			   *column ? field_printer__new(*column, printer->opts->symbolizer) : NULL);
	array__for_each(span, &spans->list)
		print_span(printer, spans, span);
	field_printers__release(&printer->fields);
}

struct error *open_lines__print(const struct bpf_loader *loader, struct lines *lines,
				const struct tables_opts *opts, struct strbuf *out)
{
	return bpf_loader__read_open(loader, print_spans,
				     &(struct open_printer){ .lines = lines,
							     .opts = opts,
							     .follows_text = opts->follows_text,
							     .out = out });
}
