// SPDX-License-Identifier: GPL-2.0-only
#include "loader/one-liner.h"

#include "base/log.h"
#include "loader/codegen/task-id-code.h"
#include "loader/object/open.h"
#include "loader/query/expr-code.h"
#include "loader/query/glob.h"
#include "one-liner.skel.h"
#include "probe/resolver.h"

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

struct completion {
	const struct bpf_loader *loader;
	const struct hook *hook;
	struct strlist seen;
	struct strbuf *definition;
};

/* Whether NAME can be read at the probe, and if so what the source says of it, but for its names.
 */
static bool try_variable(const struct completion *completion, const char *name, const char *cast,
			 struct value_style *said)
{
	struct probe_request request = program__request(completion->hook->program);
	__autofree char *definition = xasprintf("%s %s%s", request.definition, name, cast);
	__cleanup(error__deletep) struct error *err = NULL;
	const struct value_style *style;
	size_t failed;

	request.definition = definition;
	err = probe_resolver__resolve(completion->loader->resolver, &request, 1, &failed);
	if (err)
		return false;
	style = &request.event->args.v[request.event->args.nr - 1].style;
	*said = (struct value_style){ .is_number = style->is_number,
				      .is_float = style->is_float,
				      .is_text = style->is_text };
	probe_event__delete(request.event);
	return true;
}

enum use {
	USE_NUMBER,
	USE_TEXT,
	USE_ANY
};

static void need(struct completion *completion, const char *name, enum use use)
{
	struct value_style said = { 0 };
	struct field field;

	if (field__of_probe(completion->hook->probe, name, &field) ||
	    strlist__has(&completion->seen, name))
		return;
	strlist__add(&completion->seen, name);
	if (field__of_task(name, &field)) {
		if (name[0] == '$' || field.source == FIELD_FUNCTION ||
		    text__after(name, "common_") || !try_variable(completion, name, "", &said))
			return;
		pr_notice("'%s' means the variable of that name; write '$%s' for the task's", name,
			  name);
	}
	if (strchr(name, ':'))
		use = USE_NUMBER;
	if (use == USE_TEXT && try_variable(completion, name, "", &said) &&
	    (said.is_number || said.is_float))
		use = USE_NUMBER;
	if (use == USE_ANY && try_variable(completion, name, ":string", &said) && said.is_text)
		use = USE_TEXT;
	strbuf__addf(completion->definition, " %s%s", name, use == USE_TEXT ? ":string" : "");
}

/* A bare 404 can be text too. Zero and hexadecimal numbers are what a pointer is compared with. */
static enum use use_in(const struct filter_node *node)
{
	if (filter_node__is_glob(node) || (!node->is_number && node->op <= FILTER_NE))
		return USE_TEXT;
	return node->op <= FILTER_NE && node->number && !node->is_hex ? USE_ANY : USE_NUMBER;
}

bool one_liner__complete(const struct bpf_loader *loader, const struct hook *hook,
			 struct strbuf *definition)
{
	const struct aggregate_opts *aggregate = &loader->opts.aggregate;
	struct completion completion = { .loader = loader, .hook = hook, .definition = definition };
	size_t len = definition->len;

	array__for_each(node, &hook->program->filter.nodes) {
		if (filter_node__is_test(node))
			need(&completion, node->field, use_in(node));
	}
	if (aggregate->value)
		need(&completion, aggregate->value, USE_NUMBER);
	array__for_each(key, &aggregate->by)
		need(&completion, *key, USE_ANY);
	strlist__release(&completion.seen);
	return definition->len > len;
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

static struct error *look_up_field(const struct hook *hook, const char *name, struct field *field)
{
	__autofree char *path = NULL;
	STRBUF(format);

	if (hook->probe && field__of_probe(hook->probe, name, field)) {
		if (field->source != FIELD_ARGUMENT)
			return NULL;
		if (hook->probe->args.v[field->index].style.is_float)
			return error__hint(
				error__new(
					EINVAL,
					"'%s' is a floating-point number, which BPF cannot compute with",
					name),
				"list it with ':x64' or ':x32' to use its bits");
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

static struct error *find_field(const struct hook *hook, const char *name, struct field *field)
{
	TRY(look_up_field(hook, name, field));
	return field->source == FIELD_PID || field->source == FIELD_TID ? task_id_code__check() :
									  NULL;
}

/* A register that no type is known for is taken whole, though an int fills only half of it. */
static void check_value_type(const struct hook *hook, const char *name)
{
	const struct field *value = &hook->table.value;
	const struct probe_arg *arg;

	if (value->source != FIELD_ARGUMENT || value->is_duration || value->type.kind != VALUE_HEX)
		return;
	arg = &hook->probe->args.v[value->index];
	if (!arg->style.is_number && value->type.size == sizeof(u64) && !strchr(arg->text, ':'))
		pr_notice(
			"%s: '%s' is taken as 64 bits without a sign; write ':s32' after it for an int, ':s64' for a long, or ':u64'",
			hook->name, name);
}

static struct error *bind_table(struct hook *hook, const struct aggregate_opts *aggregate)
{
	struct aggregate_map *table = &hook->table;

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
	check_value_type(hook, aggregate->value);
	return NULL;
}

static void look_up_enumerator(struct filter_node *node, const struct probe_arg *arg)
{
	unsigned int unused_bits = 64 - 8 * arg->type.size;

	array__for_each(known, &arg->style.names) {
		u64 top = known->value << unused_bits;

		if (node->is_number || !streq(known->name, node->text))
			continue;
		node->is_number = true;
		node->is_negative = arg->type.kind == VALUE_SIGNED && (s64)top < 0;
		node->number =
			node->is_negative ? (u64)((s64)top >> unused_bits) : top >> unused_bits;
	}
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
		if (field->source == FIELD_ARGUMENT)
			look_up_enumerator(node, &hook->probe->args.v[field->index]);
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
	return hook->table.kind ? aggregate_map__create(&hook->table) : NULL;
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
	emit_return(code, 1);
	if (label__bind(&dropped, code))
		emit_return(code, 0);
}
