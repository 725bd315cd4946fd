// SPDX-License-Identifier: GPL-2.0-only
#include "loader/one-liner.h"

#include "loader/filter-code.h"
#include "loader/glob.h"
#include "one-liner.skel.h"

void one_liner__object(struct strbuf *file)
{
	size_t size;
	const void *data = one_liner_bpf__elf_bytes(&size);

	strbuf__add(file, data, size);
}

struct error *one_liner__init(struct program *program)
{
	const char *filter = program->object->spec->filter;
	enum section_kind kind = program->section.kind;

	if ((kind != SECTION_PROBE && kind != SECTION_TRACEPOINT) || program->section.sleepable)
		return error__new(EINVAL,
				  "without a program, this must be a probe or a tracepoint");
	if (program->section.scope_all)
		return error__new(EINVAL, "without a program, nothing can use scope=all");
	program->section.force = true;
	return filter ? filter__parse(&program->filter, filter) : NULL;
}

static void need(const struct probe_event *probe, const char *name, bool is_text,
		 struct strlist *added, struct strbuf *definition)
{
	struct field field;

	if (field__of_probe(probe, name, &field) || field__of_task(name, &field) ||
	    strlist__has(added, name))
		return;
	strlist__add(added, name);
	strbuf__addf(definition, " %s%s", name, is_text ? ":string" : "");
}

bool one_liner__complete(const struct program *program, const struct aggregate_opts *aggregate,
			 const struct probe_event *probe, struct strbuf *definition)
{
	STRLIST(added);

	array__for_each(node, &program->filter.nodes) {
		if (filter_node__is_test(node))
			need(probe, node->field, !node->is_number || filter_node__is_glob(node),
			     &added, definition);
	}
	if (aggregate->value)
		need(probe, aggregate->value, false, &added, definition);
	array__for_each(key, &aggregate->by)
		need(probe, *key, false, &added, definition);
	return added.nr > 0;
}

/* Arguments reach our code as they reach a program that takes them by name: a word for each. */
static void pass_argument(struct by_name *by_name, size_t index)
{
	if (!by_name->size) {
		by_name->members.v = xcalloc(PROBE_MAX_ARGS, sizeof(*by_name->members.v));
		by_name->members.cap = PROBE_MAX_ARGS;
		by_name->err.size = by_name->size = sizeof(u64);
	}
	if (by_name->of_arg[index])
		return;
	array__add(&by_name->members,
		   (struct named_member){ .offset = by_name->size, .size = sizeof(u64) });
	by_name->of_arg[index] = &by_name->members.v[by_name->members.nr - 1];
	by_name->size += sizeof(u64);
}

static struct error *find_field(const struct hook *hook, const char *name, struct field *field)
{
	__autofree char *path = NULL;
	STRBUF(format);

	if (hook->probe && field__of_probe(hook->probe, name, field)) {
		pass_argument(&hook->program->by_name, field->index);
		return NULL;
	}
	if (hook->probe)
		return field__of_task(name, field) ?
			       NULL :
			       error__new(ENOENT, "'%s' does not name one value", name);
	path = xstrdup(hook->name);
	*strchr(path, ':') = '/';
	TRY(tracefs__read(&format, "events/%s/format", path));
	return error__wrap(field__of_tracepoint(strbuf__str(&format), name, field), "%s",
			   hook->name);
}

static struct error *bind_table(struct hook *hook, const struct aggregate_opts *aggregate)
{
	struct table *table = &hook->table;

	table->kind = aggregate->kind;
	table->by_stack = aggregate->by_stack;
	if (aggregate->by.nr > AGGREGATE_MAX_KEYS)
		return error__new(E2BIG, "--by takes at most %d fields", AGGREGATE_MAX_KEYS);
	array__for_each(key, &aggregate->by)
		TRY(find_field(hook, *key, array__push(&table->keys)));
	if (!aggregate->value)
		return NULL;
	TRY(find_field(hook, aggregate->value, &table->value));
	if (value_type__is_string(table->value.type) || table->value.source == FIELD_FUNCTION)
		return error__new(EINVAL, "'%s' is not a number", aggregate->value);
	return NULL;
}

struct error *one_liner__bind(struct hook *hook, const struct aggregate_opts *aggregate)
{
	const struct filter *filter = &hook->program->filter;

	array__for_each(node, &filter->nodes) {
		struct field *field = array__push(&hook->fields);
		struct error *err;

		if (!filter_node__is_test(node))
			continue;
		err = find_field(hook, node->field, field);
		if (err)
			return filter__point_at(filter, node->field_at, err);
		TRY(filter__check_test(filter, node, field));
	}
	return bind_table(hook, aggregate);
}

struct error *one_liner__create_maps(struct hook *hook)
{
	struct program *program = hook->program;
	u32 key = 0;

	/* The hooks of a program share its globs. */
	for (size_t i = program->glob_fds.nr; i < program->filter.nodes.nr; i++) {
		const struct filter_node *node = &program->filter.nodes.v[i];
		int *fd = array__push(&program->glob_fds);
		struct glob glob;

		*fd = -1;
		if (!filter_node__is_glob(node))
			continue;
		TRY(glob__compile(&glob, node->text));
		TRY(state__create_map("perf_bpf_glob", sizeof(glob.accepts), fd));
		if (bpf_map_update_elem(*fd, &key, glob.accepts, 0) < 0)
			return error__errno("cannot store the glob '%s'", node->text);
	}
	return hook->table.kind ? table__create(&hook->table) : NULL;
}

void one_liner__write(const struct hook *hook, const struct wrapping *wrapping)
{
	struct program *program = hook->program;
	struct insns *code = &program->code.insns;
	struct filter_env filter_env = {
		.filter = &program->filter,
		.fields = hook->fields.v,
		.glob_fds = program->glob_fds.v,
		.by_name = &program->by_name,
		.state = wrapping->state,
		.counters = hook->counters,
	};
	struct table_env table_env = {
		.by_name = &program->by_name,
		.fetch = &wrapping->env,
		.bundle = wrapping->bundle ? wrapping->bundle - hook->bundles.v : 0,
		.state = wrapping->state,
		.counters = hook->counters,
	};
	struct label dropped = { 0 };

	code__release(&program->code);
	emit_alu(code, BPF_MOV, FIELD_CTX, R1);
	if (program->by_name.size)
		emit_alu(code, BPF_MOV, FIELD_ARGS, R2);
	if (program->filter.nodes.nr)
		emit_filter(code, &filter_env, &dropped);
	if (hook->table.kind)
		emit_table_update(code, &hook->table, &table_env);
	emit_return(code, !hook->table.kind || hook->table.by_stack);
	if (label__bind(&dropped, code))
		emit_return(code, 0);
}
