// SPDX-License-Identifier: GPL-2.0-only
#include "loader/hook-tables.h"

#include <string.h>

#include "base/log.h"
#include "loader/model/loader.h"
#include "loader/output/outstanding.h"

DEFINE_ARRAY(row_readers, struct row_reader);

static bool counts_programs(const struct bpf_loader *loader)
{
	array__for_each(program, &loader->programs) {
		if ((*program)->query && (*program)->spec->is_one_liner)
			return false;
	}
	return loader->opts.aggregate.kind;
}

struct error *bpf_loader__give_programs_tables(struct bpf_loader *loader)
{
	if (!counts_programs(loader))
		return NULL;
	array__for_each(item, &loader->programs) {
		struct program *program = *item;

		if (program->object && (program->section.kind == SECTION_PROBE ||
					program->section.kind == SECTION_TRACEPOINT))
			TRY(query__new(NULL, &loader->opts.aggregate, &program->table));
	}
	return NULL;
}

void hook__bind_table(struct hook *hook, struct probe_definition *definition,
		      const struct probe_event *event)
{
	struct error *err = query__bind(hook->program->table, definition, event, &hook->query);
	STRBUF(computed);

	if (!err)
		return;
	bound_query__delete(take_ptr(hook->query));
	for (size_t i = probe_event__nr_inputs(event); i < probe_event__nr_fields(event); i++)
		strbuf__add_item(&computed, ", ", event->args.v[i].name);
	if (computed.len)
		err = error__hint(err, "the program computes %s", computed.data);
	error__keep_first(&hook->program->no_table,
			  hook->name ? error__wrap(err, "%s", hook->name) : err);
}

static bool has_table(const struct program *program)
{
	array__for_each(hook, &program->hooks) {
		if (hook__table(*hook))
			return true;
	}
	return false;
}

static struct error *check_counted(struct program *program)
{
	if (program->no_table)
		return take_ptr(program->no_table);
	if (program__kernel_filter(program))
		return error__hint(
			error__new(EINVAL, "the kernel filters only samples, and a table has none"),
			"make that test in the program");
	/* Nothing waits for such a program to be done with the map of the last interval. */
	if (program->section.sleepable && program->table->opts->clears)
		return error__new(EINVAL, "--clear does not work with a sleepable program");
	return NULL;
}

struct error *bpf_loader__check_program_tables(const struct bpf_loader *loader)
{
	bool has_any = false;

	if (!counts_programs(loader))
		return NULL;
	array__for_each(program, &loader->programs)
		has_any |= has_table(*program);
	array__for_each(item, &loader->programs) {
		struct program *program = *item;

		if (has_table(program) || (program->table && !has_any))
			TRY(program__wrap(program, check_counted(program)));
		else if (program->no_table)
			pr_notice(
				"%s: section '%s' gets no table, and any hits that it keeps are printed: %s",
				program->spec->name, program->section_name,
				program->no_table->message);
	}
	if (!has_any)
		return error__new(
			EINVAL,
			"a table needs a program on a probe or a tracepoint, and there is none");
	return NULL;
}

/* The hooks of one --probe, of one span or of one file follow each other. */
struct error *bpf_loader__create_tables(struct bpf_loader *loader)
{
	const struct event_spec *spec = NULL;

	array__for_each(item, &loader->hooks) {
		struct hook *hook = *item;
		struct aggregate_map *table;

		if (!hook__table(hook))
			continue;
		if (hook__principal(hook)->program->spec != spec)
			array__add(&loader->stores, table_store__new(&loader->opts.aggregate));
		spec = hook__principal(hook)->program->spec;
		table = &hook->query->table;
		table->store = loader->stores.v[loader->stores.nr - 1];
		table->id = table_store__add(table->store, table->key_size);
	}
	array__for_each(store, &loader->stores)
		TRY(table_store__create(*store));
	return NULL;
}

bool bpf_loader__tables_have_symbols(const struct bpf_loader *loader)
{
	array__for_each(hook, &loader->hooks) {
		if (hook__table(*hook) && hook__table(*hook)->process_offset)
			return true;
		if ((*hook)->query && (*hook)->query->open &&
		    open_query__has_symbols((*hook)->query->open))
			return true;
	}
	return false;
}

static const char *list_of(const struct hook *hook)
{
	const struct program *program = hook->program;

	array__for_each(other, &program->hooks) {
		if (hook__table(*other) && (*other)->out.stored != hook->out.stored)
			return program->section_name;
	}
	return NULL;
}

/* FIRST is the reader of the store's first table. */
static void add_row(const struct key_head *key, const struct cell *cell, u64 count, void *first)
{
	row_reader__add((const struct row_reader *)first + key->table, key, cell, count);
}

const char *bpf_loader__table_list(const struct bpf_loader *loader, const struct evsel *evsel)
{
	array__for_each(hook, &loader->hooks) {
		if ((*hook)->out.stored == evsel && hook__table(*hook))
			return list_of(*hook);
	}
	return NULL;
}

struct error *bpf_loader__read_tables(const struct bpf_loader *loader, bool clears,
				      struct aggregates *aggregates)
{
	__autoarray struct row_readers readers = { 0 };
	struct error *err = NULL;

	if (loader->opts.aggregate.is_outstanding)
		return bpf_loader__count_open(loader, aggregates);
	array__for_each(item, &loader->hooks) {
		const struct hook *hook = *item;

		if (!hook__table(hook))
			continue;
		array__add(aggregates, { .event = hook->out.stored, .list = list_of(hook) });
		array__add(&readers, { .table = hook__table(hook),
				       .probe = hook__values(hook),
				       .bundles = hook__bundles(hook),
				       .tracepoint = hook->kind == HOOK_TRACEPOINT ?
							     strchr(hook->name, ':') + 1 :
							     NULL });
	}
	for (size_t i = 0; i < readers.nr; i++) {
		readers.v[i].aggregate = &aggregates->v[i];
		row_reader__begin(&readers.v[i]);
	}
	array__for_each(reader, &readers) {
		if (!err && !reader->table->id)
			err = table_store__read(reader->table->store, clears, add_row, reader);
	}
	array__for_each(reader, &readers)
		row_reader__release(reader);
	return err;
}
