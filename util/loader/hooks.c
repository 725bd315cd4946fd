// SPDX-License-Identifier: GPL-2.0-only
#include "loader/hooks.h"

#include "base/log.h"
#include "loader/define.h"
#include "loader/hook-tables.h"
#include "loader/object/ctx-usage.h"
#include "loader/spans.h"
#include "probe/syntax/parse.h"

#define PROBE_GROUP_NAME "perf_bpf_probe"
#define MAX_NAME_SUFFIX 1023

static const struct hook *find_hook(const struct bpf_loader *loader, const char *name)
{
	array__for_each(hook, &loader->hooks) {
		if (streq(hook__event_name(*hook) ?: "", name))
			return *hook;
	}
	return NULL;
}

/* Sets *RESULT to "GROUP:WANTED", or to that with a number if another event has it. */
static struct error *name_event(const struct bpf_loader *loader, const struct program *program,
				const char *wanted, char **result)
{
	__autofree char *name = xasprintf(PROBE_GROUP_NAME ":%s", wanted);
	const struct hook *other = find_hook(loader, name);

	if (other && !program->section.force)
		return error__hint(error__new(EEXIST, "section '%s' already has an event '%s'",
					      other->program->section_name, wanted),
				   "name this one differently, or put 'force=yes;' before it");
	for (int i = 1; find_hook(loader, name); i++) {
		if (i > MAX_NAME_SUFFIX)
			return error__new(EEXIST, "too many events are named '%s'", wanted);
		free(name);
		name = xasprintf(PROBE_GROUP_NAME ":%s_%d", wanted, i);
	}
	*result = take_ptr(name);
	return NULL;
}

static struct error *name_probe(const struct bpf_loader *loader, struct hook *hook)
{
	const struct probe_event *event = hook->probe.event;

	if (event->group && !streq(event->group, PROBE_GROUP_NAME))
		return error__hint(error__new(EINVAL, "the group cannot be '%s'", event->group),
				   "leave it out: it is always " PROBE_GROUP_NAME);
	if (!hook->program->span)
		return name_event(loader, hook->program, event->name, &hook->name);
	hook->name = xstrdup(event->name);
	return NULL;
}

static struct error *name_span(const struct bpf_loader *loader, struct span *span)
{
	__autofree char *wanted = span__wanted_name(span);

	return name_event(loader, span->first_end->program, wanted, &span->name);
}

/* A one-line return probe that asks for nothing shows the result, if there is one. */
static void add_result(const struct query *query, const struct probe_event *listed,
		       struct probe_definition *definition)
{
	EXPR(result);

	if (query->kind || listed->args.nr || strstr(query->filter_text ?: "", "retval") ||
	    !probe_definition__has_result(definition, listed))
		return;
	error__delete(expr__parse("$retval", &result));
	probe_definition__add_operand(definition, result, false);
}

/* *NR_ARGS is how many arguments DEFINITION had when it gave EVENT. */
static struct error *resolve_again(struct probe_definition *definition, size_t *nr_args,
				   struct probe_event **event)
{
	if (probe_definition__nr_args(definition) == *nr_args)
		return NULL;
	*nr_args = probe_definition__nr_args(definition);
	probe_event__delete(take_ptr(*event));
	return probe_definition__resolve(definition, event);
}

static struct error *bind_open_calls(struct hook *hook, struct probe_definition *definition)
{
	const struct probe_event *event = hook__values(hook);
	STRLIST(fields);
	const struct open_role role = { .kind = SPAN_CALL, .reports = true, .fields = &fields };

	if (!event->is_retprobe)
		return error__hint(
			error__new(EINVAL, "--outstanding needs a span or a return probe"),
			"put %%return after a function, or use --from and --to");
	array__for_each(arg, &event->args)
		strlist__add(&fields, arg->name);
	return query__bind_open(hook->program->query, definition, event, &role, &hook->query);
}

static struct error *resolve_event(const struct defined_hook *defined)
{
	struct probe_definition *definition = defined->definition;
	struct hook *hook = defined->hook;
	size_t nr_listed = probe_definition__nr_args(definition);

	TRY(probe_definition__resolve(definition, defined->event));
	if (hook->program->query && hook->program->query->opts->is_outstanding)
		TRY(bind_open_calls(hook, definition));
	else
		TRY(hook__bind_body(hook, definition));
	if (hook->query)
		add_result(hook->program->query, *defined->event, definition);
	TRY(resolve_again(definition, &nr_listed, defined->event));
	if (hook->program->table) {
		hook__bind_table(hook, definition, *defined->event);
		TRY(resolve_again(definition, &nr_listed, defined->event));
	}
	return hook__accept_event(hook);
}

static struct error *resolve_program(const struct bpf_loader *loader, struct program *program)
{
	__cleanup(defined_hooks__release) struct defined_hooks hooks = { 0 };

	TRY(program__define_hooks(loader, program, &hooks));
	array__for_each(defined, &hooks)
		TRY(hook__wrap(defined->hook, resolve_event(defined)));
	return NULL;
}

static struct error *resolve_events(const struct bpf_loader *loader)
{
	array__for_each(item, &loader->programs) {
		struct program *program = *item;
		enum section_kind kind = program->section.kind;

		if (!program->span && (kind == SECTION_PROBE || kind == SECTION_TRACEPOINT))
			TRY(program__wrap(program, resolve_program(loader, program)));
	}
	array__for_each(span, &loader->spans)
		TRY(span__resolve(*span, loader));
	return NULL;
}

static struct error *add_link(struct program *program)
{
	const struct section *section = &program->section;

	if (section->prog_type == BPF_PROG_TYPE_TRACING &&
	    bpf_program__set_attach_target(program->bpf, 0, section->target) < 0)
		return error__new(ENOENT, "this kernel's BTF has no %s '%s'",
				  section->attach_type == BPF_TRACE_RAW_TP ? "tracepoint" :
									     "function",
				  section->target);
	program__add_hook(program, HOOK_LINK);
	return NULL;
}

/* The warnings are those of its first hook. */
static struct error *match_arguments(struct program *program, const struct probe_event *probe)
{
	const char *second = program->by_name.second_parameter;

	TRY(by_name__check(&program->by_name, probe));
	if (probe != hook__fields(program->hooks.v[0]))
		return NULL;
	if (program->by_name.err.size &&
	    (size_t)probe_event__find_arg(probe, "err") < probe_event__nr_inputs(probe))
		program__warn(
			program,
			"the member 'err' tells which reads failed, and is not the argument 'err'; to get that, rename it, as in 'code=err'");
	/* Every span has a duration, whether the program wants it or not. */
	if (probe_event__nr_fields(probe) - probe->ends_span > PROLOGUE_MAX_ARGS &&
	    !program->section.is_usdt && !program->by_name.size)
		program__warn(
			program,
			"the program gets the first %d arguments; '%s' and any after it are only in the samples",
			PROLOGUE_MAX_ARGS, probe->args.v[PROLOGUE_MAX_ARGS].name);
	if (!program->by_name.size && second && !streq(second, "err") &&
	    probe_event__find_arg(probe, second) >= 0)
		program__warn(program,
			      "'%s' gets the error flag, not the argument: put 'int err' before it",
			      second);
	return NULL;
}

static struct error *finish_probe(const struct bpf_loader *loader, struct hook *hook)
{
	const struct probe_event *probe = hook->probe.event;

	TRY(name_probe(loader, hook));
	if (probe->entry) {
		struct hook *entry = program__add_hook(hook->program, HOOK_ENTRY);

		entry->probe.event = probe->entry;
		entry->probe.exit = hook;
		hook->probe.entry = entry;
	}
	return NULL;
}

static struct error *finish_program(struct bpf_loader *loader, struct program *program)
{
	const struct section *section = &program->section;

	array__for_each(hook, &program->hooks) {
		if (!program->query && hook__fields(*hook))
			TRY(match_arguments(program, hook__fields(*hook)));
	}
	if (program->span && !program->span->name)
		TRY(name_span(loader, program->span));
	if (section->kind == SECTION_LINK)
		TRY(add_link(program));
	if (section->kind == SECTION_UNATTACHED && section->is_libbpf)
		pr_notice(
			"%s: section '%s' names no place, so it runs only by a tail call; the term prog:%s.attach=%s gives it one",
			program->spec->name, program->section_name, program->name,
			program__place_form(program));
	if (section->kind == SECTION_PROBE)
		TRY(finish_probe(loader, program->hooks.v[0]));
	else if (program->by_name.members.nr && section->kind != SECTION_TRACEPOINT)
		return error__new(
			EINVAL,
			"this kind of program has no argument '%s': its fields are in the context",
			program->by_name.members.v[0].name);
	array__for_each(hook, &program->hooks) {
		(*hook)->counters = loader->hooks.nr;
		array__add(&loader->hooks, *hook);
	}
	return NULL;
}

struct error *bpf_loader__resolve_hooks(struct bpf_loader *loader)
{
	struct error *err;

	TRY(bpf_loader__give_programs_tables(loader));
	/* What is said of many functions is summed up at the end. */
	log__begin_batch();
	err = resolve_events(loader);
	log__end_batch();
	TRY(err ?: bpf_loader__check_program_tables(loader));
	array__for_each(program, &loader->programs)
		TRY(program__wrap(*program, finish_program(loader, *program)));
	return bpf_loader__move_probes(loader);
}
