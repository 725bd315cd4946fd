// SPDX-License-Identifier: GPL-2.0-only
#include "loader/model/hook.h"

static bool has_probe(const struct hook *hook)
{
	return hook->kind == HOOK_PROBE || hook->kind == HOOK_ENTRY;
}

struct hook *program__add_hook(struct program *program, enum hook_kind kind)
{
	struct hook *hook = xzalloc(sizeof(*hook));

	hook->kind = kind;
	hook->program = program;
	hook->prog_fd = hook->link_fd = -1;
	hook->out = (struct hook_output){
		.samples_fd = -1, .kept_fd = -1, .snapshots_fd = -1, .branch_output_fd = -1
	};
	if (has_probe(hook))
		hook->probe.calls = (struct span_store)SPAN_STORE_INIT;
	else if (kind == HOOK_TRACEPOINT)
		hook->tracepoint.counter_fd = -1;
	array__add(&program->hooks, hook);
	return hook;
}

static void hook_output__release(struct hook_output *out)
{
	array__release(&out->sources);
	closep(&out->samples_fd);
	closep(&out->kept_fd);
	closep(&out->snapshots_fd);
	closep(&out->branch_output_fd);
	branches__release(&out->branches);
}

static void hook__delete(struct hook *hook)
{
	closep(&hook->link_fd);
	closep(&hook->prog_fd);
	if (has_probe(hook)) {
		bundles__release(&hook->probe.bundles);
		fork_watch__delete(hook->probe.forks);
		span_store__release(&hook->probe.calls);
	}
	if (hook->kind == HOOK_PROBE)
		probe_event__delete(hook->probe.event);
	if (hook->kind == HOOK_TRACEPOINT) {
		probe_event__delete(hook->tracepoint.event);
		closep(&hook->tracepoint.counter_fd);
		tracepoint_layout__release(&hook->tracepoint.layout);
	}
	hook_output__release(&hook->out);
	bound_query__delete(hook->query);
	free(hook->name);
	free(hook);
}

void program__delete_with_hooks(struct program *program)
{
	array__for_each(hook, &program->hooks)
		hook__delete(*hook);
	program__delete(program);
}

struct probe_event *hook__probe(const struct hook *hook)
{
	return has_probe(hook) ? hook->probe.event : NULL;
}

struct probe_event *hook__values(const struct hook *hook)
{
	return hook->kind == HOOK_TRACEPOINT ? hook->tracepoint.event : hook__probe(hook);
}

struct probe_event *hook__fields(const struct hook *hook)
{
	struct probe_event *values = hook__values(hook);

	return values && values->is_tracepoint && !probe_event__nr_fields(values) ? NULL : values;
}

const struct bundles *hook__bundles(const struct hook *hook)
{
	static const struct bundles none;

	return has_probe(hook) ? &hook->probe.bundles : &none;
}

struct hook *hook__entry(const struct hook *hook)
{
	return hook->kind == HOOK_PROBE ? hook->probe.entry : NULL;
}

const struct aggregate_map *hook__table(const struct hook *hook)
{
	return hook->query && hook->query->table.kind ? &hook->query->table : NULL;
}

struct hook *hook__owner(const struct hook *hook)
{
	return hook->kind == HOOK_ENTRY ? hook->probe.exit : (struct hook *)hook;
}

struct hook *hook__principal(const struct hook *hook)
{
	return hook->program->span ? hook->program->span->first_end : hook__owner(hook);
}

static void add_part(struct hook *hook, struct hook_list *parts)
{
	if (hook__entry(hook))
		array__add(parts, hook__entry(hook));
	array__add(parts, hook);
}

void hook__list_parts(struct hook *hook, struct hook_list *parts)
{
	if (!hook->program->span) {
		add_part(hook, parts);
		return;
	}
	array__for_each(side, &hook->program->span->hooks)
		add_part(*side, parts);
}

const char *hook__event_name(const struct hook *hook)
{
	return hook->program->span ? hook->program->span->name : hook__owner(hook)->name;
}

bool hook__starts_span(const struct hook *hook)
{
	return hook->program->starts_span && hook->kind != HOOK_ENTRY;
}

bool hook__ends_span(const struct hook *hook)
{
	return hook->program->span && !hook->program->starts_span && hook->kind != HOOK_ENTRY;
}

const struct span_store *hook__open_store(const struct hook *hook)
{
	return hook->program->span ? &hook->program->span->store : &hook->probe.calls;
}

enum stack_caller hook__stack_caller(const struct hook *hook)
{
	if (hook__probe(hook))
		return hook__is_uprobe(hook) ? CALLER_AT_UPROBE : CALLER_AT_KPROBE;
	return hook->kind == HOOK_SAMPLING ? CALLER_AT_SAMPLE : CALLER_AT_TRACEPOINT;
}

bool hook__is_uprobe(const struct hook *hook)
{
	return has_probe(hook) && hook->probe.event->is_user;
}

bool hook__is_syscall_tracepoint(const struct hook *hook)
{
	return hook->kind == HOOK_TRACEPOINT && hook->tracepoint.layout.is_syscall;
}

bool hook__counts_by_function(const struct hook *hook)
{
	return hook->query && aggregate_map__is_by_function(&hook->query->table);
}

bool hook__has_failure_mask(const struct hook *hook)
{
	return hook->plan.owns_record && hook_facts__demanding_arg(&hook->facts);
}

u64 hook__period(const struct hook *hook, const struct sampling *defaults)
{
	u64 period = program__sampling(hook->program, defaults).program_period;

	if ((hook->kind != HOOK_PROBE && hook->kind != HOOK_TRACEPOINT) ||
	    hook_plan__counts(&hook->plan) || hook__starts_span(hook) ||
	    hook->facts.body.makes_tail_calls)
		return 0;
	return period > 1 ? period : 0;
}

void hook__close_links(struct hook *hook)
{
	closep(&hook->link_fd);
	if (has_probe(hook))
		bundles__close_links(&hook->probe.bundles);
}
