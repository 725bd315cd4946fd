// SPDX-License-Identifier: GPL-2.0-only
#include "loader/define.h"

#include "event/habits.h"
#include "kernel/tracefs.h"
#include "probe/syntax/spec.h"

void defined_hooks__release(struct defined_hooks *hooks)
{
	array__for_each(defined, hooks)
		probe_definition__delete(defined->definition);
	array__release(hooks);
}

struct error *hook__wrap(const struct hook *hook, struct error *err)
{
	const char *slip = hook->program->section.slip;

	if (hook->kind == HOOK_TRACEPOINT)
		return error__wrap(err, "%s", hook->name);
	return slip ? error__hint(err, "%s", slip) : err;
}

static struct error *define(const struct bpf_loader *loader, struct hook *hook,
			    const struct probe_request *request, struct defined_hooks *hooks)
{
	struct defined_hook *defined = array__push(hooks);

	defined->hook = hook;
	defined->event = hook->kind == HOOK_PROBE ? &hook->probe.event : &hook->tracepoint.event;
	return hook__wrap(hook,
			  probe_resolver__define(loader->resolver, request, &defined->definition));
}

/* ARGS is the text that follows the point. */
static struct error *add_tracepoint(const struct bpf_loader *loader, struct program *program,
				    const struct tracepoint *tracepoint, const char *args,
				    struct defined_hooks *hooks)
{
	struct hook *hook = program__add_hook(program, HOOK_TRACEPOINT);
	__autofree char *name = probe_spec__legal_name(tracepoint->name, PROBE_EVENT_NAME_MAX);
	/* Members and computed fields add to the tracepoint's own, unless some are listed. */
	bool adds_fields =
		!program->span && (program->by_name.members.nr || program->by_name.computed_offset);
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
	return define(loader, hook, &request, hooks);
}

static struct error *add_tracepoints(const struct bpf_loader *loader, struct program *program,
				     struct defined_hooks *hooks)
{
	__cleanup(tracepoint_list__release) struct tracepoint_list found = { 0 };
	const char *args = point_text__end(program->section.target);
	__autofree char *names = xstrndup(program->section.target, args - program->section.target);

	if (program->section.event && !program->span)
		return error__hint(error__new(EINVAL, "a tracepoint keeps its own name"),
				   "leave out '%s='", program->section.event);
	TRY(habits__explain_tracepoint(tracefs__find_listed(names, &found), names));
	array__for_each(tracepoint, &found)
		TRY(add_tracepoint(loader, program, tracepoint, args, hooks));
	return NULL;
}

struct error *program__define_hooks(const struct bpf_loader *loader, struct program *program,
				    struct defined_hooks *hooks)
{
	struct probe_request request = program__request(program);

	if (program->section.kind == SECTION_TRACEPOINT)
		return add_tracepoints(loader, program, hooks);
	return define(loader, program__add_hook(program, HOOK_PROBE), &request, hooks);
}

struct error *hook__bind_body(struct hook *hook, struct probe_definition *definition)
{
	struct program *program = hook->program;

	if (program->query)
		return query__bind(program->query, definition, hook__values(hook), &hook->query);
	return by_name__add_args(&program->by_name, hook__values(hook), definition);
}

struct error *hook__accept_event(struct hook *hook)
{
	return hook->query ? bound_query__set_event(hook->query, hook__values(hook)) : NULL;
}
