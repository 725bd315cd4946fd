// SPDX-License-Identifier: GPL-2.0-only
#include "loader/hooks.h"

#include "base/log.h"
#include "event/habits.h"
#include "kernel/tracefs.h"
#include "loader/hook-tables.h"
#include "loader/object/ctx-usage.h"
#include "probe/resolver.h"
#include "probe/syntax/parse.h"
#include "probe/syntax/spec.h"

#define PROBE_GROUP_NAME "perf_bpf_probe"
#define MAX_NAME_SUFFIX 1023

static const struct hook *find_hook(const struct bpf_loader *loader, const char *name)
{
	array__for_each(hook, &loader->hooks) {
		if ((*hook)->name && streq((*hook)->name, name))
			return *hook;
	}
	return NULL;
}

static struct error *name_probe(const struct bpf_loader *loader, struct hook *hook)
{
	__autofree char *name = xasprintf(PROBE_GROUP_NAME ":%s", hook->probe.event->name);
	const struct hook *other = find_hook(loader, name);

	if (hook->probe.event->group && !streq(hook->probe.event->group, PROBE_GROUP_NAME))
		return error__hint(
			error__new(EINVAL, "the group cannot be '%s'", hook->probe.event->group),
			"leave it out: it is always " PROBE_GROUP_NAME);
	if (other && !hook->program->section.force)
		return error__hint(error__new(EEXIST, "section '%s' already has an event '%s'",
					      other->program->section_name,
					      hook->probe.event->name),
				   "name this one differently, or put 'force=yes;' before it");
	for (int i = 1; find_hook(loader, name); i++) {
		if (i > MAX_NAME_SUFFIX)
			return error__new(EEXIST, "too many events are named '%s'",
					  hook->probe.event->name);
		free(name);
		name = xasprintf(PROBE_GROUP_NAME ":%s_%d", hook->probe.event->name, i);
	}
	hook->name = take_ptr(name);
	return NULL;
}

static bool is_one_function(const struct probe_event *event)
{
	array__for_each(site, &event->sites) {
		if (!streq(site->function ?: "", event->sites.v[0].function ?: ""))
			return false;
	}
	return true;
}

/* A one-line return probe that asks for nothing shows the result, if there is one. */
static void add_result(const struct query *query, const struct probe_event *listed,
		       struct probe_definition *definition)
{
	__cleanup(probe_arg__release) struct probe_arg arg = { 0 };
	__cleanup(error__deletep) struct error *err = NULL;
	EXPR(result);

	if (query->kind || listed->args.nr || !text__ends_with(listed->name, "__return") ||
	    !is_one_function(listed) || strstr(query->filter_text ?: "", "retval"))
		return;
	err = expr__parse("$retval", &result) ?:
						probe_definition__examine(definition, result, &arg);
	if (!err)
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

/*
 * Only the probe layer knows what a section's arguments are called, for "$params" can stand for any
 * number. So the event must be there before we can tell which of the body's arguments it lacks.
 */
static struct error *resolve_event(const struct bpf_loader *loader, struct hook *hook,
				   const struct probe_request *request, struct probe_event **event)
{
	__cleanup(probe_definition__deletep) struct probe_definition *definition = NULL;
	struct program *program = hook->program;
	size_t nr_listed;

	TRY(probe_resolver__define(loader->resolver, request, &definition));
	TRY(probe_definition__resolve(definition, event));
	nr_listed = probe_definition__nr_args(definition);
	if (program->query) {
		TRY(query__bind(program->query, definition, *event, &hook->query));
		add_result(program->query, *event, definition);
	} else {
		TRY(by_name__add_args(&program->by_name, *event, definition));
	}
	TRY(resolve_again(definition, &nr_listed, event));
	if (program->table) {
		hook__bind_table(hook, definition, *event);
		TRY(resolve_again(definition, &nr_listed, event));
	}
	if (hook->query)
		bound_query__set_event(hook->query, *event);
	return NULL;
}

static struct error *add_probe(const struct bpf_loader *loader, struct program *program)
{
	struct hook *hook = program__add_hook(program, HOOK_PROBE);
	struct probe_request request = program__request(program);
	struct error *err = resolve_event(loader, hook, &request, &hook->probe.event);

	return program->section.slip ? error__hint(err, "%s", program->section.slip) : err;
}

/* ARGS is the text that follows the point. */
static struct error *add_tracepoint(const struct bpf_loader *loader, struct program *program,
				    const struct tracepoint *tracepoint, const char *args)
{
	struct hook *hook = program__add_hook(program, HOOK_TRACEPOINT);
	__autofree char *name = probe_spec__legal_name(tracepoint->name, PROBE_EVENT_NAME_MAX);
	/* Members and computed fields add to the tracepoint's own fields, unless some are listed.
	 */
	bool adds_fields = program->by_name.members.nr || program->by_name.computed_offset;
	__autofree char *definition = xasprintf(
		"%s%s", name, adds_fields && !args[strspn(args, " \t")] ? " $params" : args);
	struct probe_request request = { .definition = definition };
	STRBUF(format);

	TRY(tracefs__read(&format, "events/%s/%s/format", tracepoint->system, tracepoint->name));
	tracepoint_layout__parse(&hook->tracepoint.layout, strbuf__str(&format));
	if (loader->opts.adds_syscall_texts)
		tracepoint_layout__add_texts(&hook->tracepoint.layout, strbuf__str(&format));
	hook->name = xasprintf("%s:%s", tracepoint->system, tracepoint->name);
	hook->tracepoint.id = tracepoint->id;
	request.tracepoint_format = strbuf__str(&format);
	return error__wrap(resolve_event(loader, hook, &request, &hook->tracepoint.event), "%s",
			   hook->name);
}

static struct error *add_tracepoints(const struct bpf_loader *loader, struct program *program)
{
	__cleanup(tracepoint_list__release) struct tracepoint_list found = { 0 };
	const char *args = point_text__end(program->section.target);
	__autofree char *names = xstrndup(program->section.target, args - program->section.target);

	TRY(habits__explain_tracepoint(tracefs__find_listed(names, &found), names));
	array__for_each(tracepoint, &found)
		TRY(add_tracepoint(loader, program, tracepoint, args));
	return NULL;
}

static struct error *resolve_events(const struct bpf_loader *loader)
{
	array__for_each(item, &loader->programs) {
		struct program *program = *item;

		if (program->section.kind == SECTION_PROBE)
			TRY(program__wrap(program, add_probe(loader, program)));
		if (program->section.kind == SECTION_TRACEPOINT)
			TRY(program__wrap(program, add_tracepoints(loader, program)));
	}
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
	if (probe_event__nr_fields(probe) > PROLOGUE_MAX_ARGS && !program->section.is_usdt &&
	    !program->by_name.size)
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
	bpf_loader__move_probes(loader);
	return NULL;
}
