// SPDX-License-Identifier: GPL-2.0-only
#include "loader/hooks.h"

#include "base/log.h"
#include "loader/object/ctx-usage.h"
#include "loader/object/open.h"
#include "loader/one-liner.h"
#include "probe/resolver.h"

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
	__autofree char *name = xasprintf(PROBE_GROUP_NAME ":%s", hook->probe->name);
	const struct hook *other = find_hook(loader, name);

	if (hook->probe->group && !streq(hook->probe->group, PROBE_GROUP_NAME))
		return error__hint(
			error__new(EINVAL, "the group cannot be '%s'", hook->probe->group),
			"leave it out: it is always " PROBE_GROUP_NAME);
	if (other && !hook->program->section.force)
		return error__hint(error__new(EEXIST, "section '%s' already has an event '%s'",
					      other->program->section_name, hook->probe->name),
				   "name this one differently, or put 'force=yes;' before it");
	for (int i = 1; find_hook(loader, name); i++) {
		if (i > MAX_NAME_SUFFIX)
			return error__new(EEXIST, "too many events are named '%s'",
					  hook->probe->name);
		free(name);
		name = xasprintf(PROBE_GROUP_NAME ":%s_%d", hook->probe->name, i);
	}
	hook->name = take_ptr(name);
	return NULL;
}

struct programs {
	struct program **v;
	size_t nr, cap;
};

/* Gives each program's hook the probe that its section defines, in place of any that it has. */
static struct error *resolve_batch(struct bpf_loader *loader, const struct programs *programs)
{
	__autoarray ARRAY(struct probe_request) requests = { 0 };
	struct error *err;
	size_t failed = 0;

	if (!programs->nr)
		return NULL;
	array__for_each(program, programs) {
		array__add(&requests, program__request(*program));
	}
	err = probe_resolver__resolve(loader->resolver, requests.v, requests.nr, &failed);
	for (size_t i = 0; i < requests.nr; i++) {
		struct hook *hook = programs->v[i]->hooks.v[0];

		if (hook->probe)
			probe_event__delete(hook->probe);
		hook->probe = requests.v[i].event;
	}
	if (err && programs->v[failed]->section.slip)
		err = error__hint(err, "%s", programs->v[failed]->section.slip);
	return err ? program__wrap(programs->v[failed], err) : NULL;
}

/* Only the probe layer knows what a section's arguments are called, so this takes two passes. */
static struct error *resolve_probes(struct bpf_loader *loader)
{
	__autoarray struct programs all = { 0 };
	__autoarray struct programs incomplete = { 0 };

	array__for_each(program, &loader->programs) {
		if ((*program)->section.kind != SECTION_PROBE)
			continue;
		program__add_hook(*program);
		array__add(&all, *program);
	}
	TRY(resolve_batch(loader, &all));
	array__for_each(item, &all) {
		struct program *program = *item;
		const struct probe_event *probe = program->hooks.v[0]->probe;
		STRBUF(definition);

		strbuf__addstr(&definition, program->section.target);
		if (!by_name__complete(&program->by_name, probe, &definition) &&
		    !(program->object->spec->is_one_liner &&
		      one_liner__complete(loader, program->hooks.v[0], &definition)))
			continue;
		free(program->section.target);
		program->section.target = strbuf__detach(&definition);
		array__add(&incomplete, program);
	}
	return resolve_batch(loader, &incomplete);
}

static struct error *add_tracepoints(struct program *program)
{
	__cleanup(tracepoint_list__release) struct tracepoint_list found = { 0 };
	__autofree char *system = xstrdup(program->section.target);
	char *name = system;

	strsep(&name, ":");
	TRY(tracefs__find_tracepoints(system, name, &found));
	array__for_each(tracepoint, &found) {
		struct hook *hook = program__add_hook(program);
		STRBUF(format);

		TRY(tracefs__read(&format, "events/%s/%s/format", tracepoint->system,
				  tracepoint->name));
		tracepoint_layout__parse(&hook->layout, strbuf__str(&format));
		hook->name = xasprintf("%s:%s", tracepoint->system, tracepoint->name);
		hook->tracepoint_id = tracepoint->id;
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
	program__add_hook(program);
	return NULL;
}

static struct error *finish_probe(const struct bpf_loader *loader, struct hook *hook)
{
	const struct probe_event *probe = hook->probe;
	struct program *program = hook->program;
	const char *second = program->by_name.second_parameter;

	TRY(name_probe(loader, hook));
	TRY(by_name__match(&program->by_name, probe));
	if (program->by_name.err.size && probe_event__find_arg(probe, "err") >= 0)
		program__warn(
			program,
			"the member 'err' tells which reads failed, and is not the argument 'err'; to get that, rename it, as in 'code=err'");
	if (probe->args.nr > PROLOGUE_MAX_ARGS && !program->section.is_usdt &&
	    !program->by_name.size && !program->object->spec->is_one_liner)
		program__warn(
			program,
			"the program gets the first %d arguments; '%s' and any after it are only in the samples",
			PROLOGUE_MAX_ARGS, probe->args.v[PROLOGUE_MAX_ARGS].name);
	if (!program->by_name.size && second && !streq(second, "err") &&
	    probe_event__find_arg(probe, second) >= 0)
		program__warn(program,
			      "'%s' gets the error flag, not the argument: put 'int err' before it",
			      second);
	if (probe->entry) {
		hook->entry = program__add_hook(program);
		hook->entry->exit = hook;
		hook->entry->probe = probe->entry;
	}
	return NULL;
}

static struct error *finish_program(struct bpf_loader *loader, struct program *program)
{
	const struct section *section = &program->section;

	if (section->kind == SECTION_TRACEPOINT)
		TRY(add_tracepoints(program));
	if (section->kind == SECTION_LINK)
		TRY(add_link(program));
	if (section->kind == SECTION_UNATTACHED && section->is_libbpf)
		pr_notice(
			"%s: section '%s' names no place, so it runs only by a tail call; the term prog:%s.attach=%s gives it one",
			program->object->spec->name, program->section_name,
			bpf_program__name(program->bpf), program__place_form(program));
	if (section->kind == SECTION_PROBE)
		TRY(finish_probe(loader, program->hooks.v[0]));
	else if (program->by_name.members.nr)
		return error__new(
			EINVAL, "a tracepoint has no argument '%s': its fields are in the context",
			program->by_name.members.v[0].name);
	array__for_each(item, &program->hooks) {
		struct hook *hook = *item;

		if (program->object->spec->is_one_liner && !hook->exit)
			TRY(one_liner__bind(hook, &loader->opts.aggregate));
		hook->counters = loader->hooks.nr;
		array__add(&loader->hooks, hook);
	}
	return NULL;
}

struct error *bpf_loader__resolve_hooks(struct bpf_loader *loader)
{
	struct error *err;

	/* A definition may be resolved more than once. */
	log__begin_batch();
	err = resolve_probes(loader);
	log__end_batch();
	TRY(err);
	array__for_each(program, &loader->programs)
		TRY(program__wrap(*program, finish_program(loader, *program)));
	return bpf_loader__move_probes(loader);
}
