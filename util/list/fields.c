// SPDX-License-Identifier: GPL-2.0-only
#include "list/fields.h"

#include "kernel/event-format.h"
#include "kernel/tracefs.h"
#include "probe/arg/value.h"
#include "probe/binary/find-symbol.h"

static struct error *read_tracepoint(const char *name, struct source_variables *fields)
{
	__cleanup(event_format__release) struct event_format format = { 0 };
	int system_len = (int)strcspn(name, ":");
	STRBUF(text);

	TRY(tracefs__read(&text, "events/%.*s/%s/format", system_len, name, name + system_len + 1));
	event_format__parse(&format, strbuf__str(&text));
	array__for_each(field, &format.fields) {
		const char *type = text__after(field->type, "__data_loc ") ?: field->type;

		if (!text__after(field->name, "common_"))
			array__add(&fields->list,
				   { .name = xstrdup(field->name),
				     .type_name = xasprintf("%s%s", type,
							    field->is_array ? "[]" : "") });
	}
	return NULL;
}

static struct error *read_arguments(const struct listed *item, struct binary *binary, u64 addr,
				    struct source_variables *fields)
{
	__cleanup(source_variables__release) struct source_variables all = { 0 };
	struct binary_site *site;
	BINARY_SITES(sites);

	site = binary_sites__add(&sites, binary, addr);
	if (item->kind == LISTED_MARKER)
		TRY(sdt_notes__read(binary->dso->file, &sites.notes));
	else
		binary_sites__attach_sources(&sites, binary);
	array__for_each(note, &sites.notes) {
		if (note->addr == addr)
			site->marker = note;
	}
	arg_value__list_variables(binary, site, &all);
	array__for_each(variable, &all.list) {
		if (variable->is_parameter)
			array__add(&fields->list, { .name = take_ptr(variable->name),
						    .type_name = take_ptr(variable->type_name) });
	}
	return NULL;
}

/* A module is listed from kallsyms, and its file is opened only now. */
static struct error *read_in_module(const struct listed *item, struct binary_set *binaries,
				    struct source_variables *fields)
{
	__autoarray struct symbol_matches matches = { 0 };
	struct binary *module;

	TRY(binary_set__get(binaries, NULL, item->file, &module));
	symbol_matches__find(module->symtab, &(struct symbol_query){ .name = item->name },
			     &matches);
	return matches.nr ? read_arguments(item, module, matches.v->symbol->addr, fields) : NULL;
}

struct error *listed__read_fields(const struct listed *item, struct binary_set *binaries,
				  struct source_variables *fields)
{
	if (item->kind == LISTED_TRACEPOINT)
		return read_tracepoint(item->name, fields);
	if (item->kind != LISTED_FUNCTION && item->kind != LISTED_MARKER)
		return NULL;
	return item->binary ? read_arguments(item, item->binary, item->addr, fields) :
			      read_in_module(item, binaries, fields);
}
