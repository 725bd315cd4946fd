// SPDX-License-Identifier: GPL-2.0-only
#include "data/tracing-data.h"

#include "base/text.h"
#include "kernel/event-format.h"
#include "kernel/tracefs.h"

static bool has_format(const struct evsel *evsel)
{
	return evsel->attr.type == PERF_TYPE_TRACEPOINT && evsel->tracepoint_system &&
	       evsel->reach != EVSEL_INSTALLER;
}

bool tracing_data__is_needed(const struct evsel_list *evsels)
{
	array__for_each(evsel, evsels) {
		if (has_format(*evsel))
			return true;
	}
	return false;
}

static void add_name(struct strbuf *out, const char *name)
{
	strbuf__add(out, name, strlen(name) + 1);
}

static void add_file(struct strbuf *out, const char *text)
{
	strbuf__add_u64(out, strlen(text));
	strbuf__addstr(out, text);
}

static struct error *add_header_file(struct strbuf *out, const char *name)
{
	STRBUF(text);

	TRY(tracefs__read(&text, "events/%s", name));
	add_name(out, name);
	add_file(out, strbuf__str(&text));
	return NULL;
}

/* Adds a count and the formats of SYSTEM, each once. */
static struct error *add_formats(struct strbuf *out, const struct evsel_list *evsels,
				 const char *system)
{
	__autoarray struct evsel_list members = { 0 };

	array__for_each(evsel, evsels) {
		bool wanted = has_format(*evsel) && streq((*evsel)->tracepoint_system, system);

		for (size_t i = 0; wanted && i < members.nr; i++)
			wanted = members.v[i]->attr.config != (*evsel)->attr.config;
		if (wanted)
			array__add(&members, *evsel);
	}
	strbuf__add_u32(out, members.nr);
	array__for_each(evsel, &members) {
		STRBUF(printable);
		STRBUF(text);

		if (!(*evsel)->format)
			TRY(tracefs__read(&text, "events/%s/%s/format", system,
					  (*evsel)->tracepoint_name));
		event_format__make_printable(strbuf__str(&text), &printable);
		add_file(out, (*evsel)->format ?: strbuf__str(&printable));
	}
	return NULL;
}

struct error *tracing_data__encode(const struct evsel_list *evsels, struct strbuf *out)
{
	bool kernel_formats = false;
	STRLIST(systems);
	STRBUF(strings);

	array__for_each(evsel, evsels) {
		const char *system = (*evsel)->tracepoint_system;

		if (!has_format(*evsel))
			continue;
		kernel_formats |= !(*evsel)->format;
		if (!streq(system, "ftrace") && !strlist__has(&systems, system))
			strlist__add(&systems, system);
	}
	strbuf__addstr(out, "\027\010\104tracing");
	add_name(out, "0.6");
	strbuf__addch(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	strbuf__addch(out, sizeof(long));
	strbuf__add_u32(out, getpagesize());
	TRY(add_header_file(out, "header_page"));
	TRY(add_header_file(out, "header_event"));
	TRY(add_formats(out, evsels, "ftrace"));
	strbuf__add_u32(out, systems.nr);
	array__for_each(system, &systems) {
		add_name(out, *system);
		TRY(add_formats(out, evsels, *system));
	}
	strbuf__add_u32(out, 0); /* kallsyms */
	/* Some tracepoints hold only the address of a constant string; these are the strings. */
	if (kernel_formats)
		error__delete(tracefs__read(&strings, "printk_formats"));
	strbuf__add_u32(out, strings.len);
	strbuf__add(out, strings.data, strings.len);
	strbuf__add_u64(out, 0); /* saved command lines */
	return NULL;
}
