// SPDX-License-Identifier: GPL-2.0-only
#include "loader/facts.h"

#include "bpf_skel/stack-id.h"
#include "loader/codegen/wrapper.h"
#include "loader/multi.h"
#include "loader/object/ctx-usage.h"
#include "probe/model/tracefs-arg.h"

static const char *find_arg_in_memory(const struct probe_event *probe)
{
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		array__for_each(site, &probe->sites) {
			if (fetch__reads_memory(&site->fetches[i], probe->args.v[i].type))
				return probe->args.v[i].text;
		}
	}
	return NULL;
}

static const char *find_arg_beyond_tracefs(const struct probe_event *probe)
{
	for (size_t i = 0; i < probe_event__nr_fields(probe); i++) {
		array__for_each(site, &probe->sites) {
			STRBUF(text);

			if (!site->fetches[i].ops.nr || probe->is_tracepoint ||
			    !probe_event__format_arg(probe, site, i, &text))
				return probe->args.v[i].text;
		}
	}
	return NULL;
}

static void gather_options(const struct bpf_loader *loader, const struct hook *hook,
			   struct hook_facts *facts)
{
	const struct program *program = hook->program;
	const struct aggregate_opts *aggregate = &loader->opts.aggregate;
	const struct aggregate_map *table = hook__table(hook);
	struct sampling sampling = program__sampling(program, loader->defaults);

	facts->options.kernel_samples_only = loader->opts.kernel_samples_only;
	facts->options.has_kernel_filter = program__kernel_filter(program) != NULL;
	facts->options.has_modifiers = program->spec->group || *program->spec->modifiers;
	facts->options.counts = table != NULL;
	/* An open span has the stack of its start. */
	if (!aggregate->is_outstanding)
		facts->options.takes_stack_id = table && table->by_stack;
	else if (program->span)
		facts->options.takes_stack_id = aggregate->by_stack && hook__starts_span(hook);
	else
		facts->options.entry_takes_stack_id = aggregate->by_stack;
	facts->options.follows_frame_pointers = sampling.call_graph == CALL_GRAPH_FP;
	facts->options.takes_branches = program->section.lbr;
	facts->options.multi = program->section.multi;
	facts->options.starts_span = hook__starts_span(hook);
	facts->options.ends_span = hook__ends_span(hook);
	if (hook->kind == HOOK_SAMPLING)
		facts->options.unwinds_in_bpf = evsel__unwinds_in_bpf(hook->out.stored);
	else if (hook->kind != HOOK_LINK && !hook__starts_span(hook))
		facts->options.unwinds_in_bpf = sampling.call_graph == CALL_GRAPH_BPF;
}

static void gather_probe(const struct probe_event *probe, struct hook_facts *facts)
{
	facts->probe.is_user = probe->is_user;
	facts->probe.is_return = probe->is_retprobe;
	facts->probe.has_entry = probe->entry != NULL;
	facts->probe.nr_sites = probe->sites.nr;
	array__for_each(site, &probe->sites)
		facts->probe.nr_function_starts += site->starts_function;
	facts->probe.arg_in_memory = find_arg_in_memory(probe);
	facts->probe.arg_beyond_tracefs = find_arg_beyond_tracefs(probe);
}

struct error *hook__gather_facts(struct bpf_loader *loader, struct hook *hook)
{
	const struct program *program = hook->program;
	struct hook_facts *facts = &hook->facts;

	facts->kind = hook->kind;
	gather_options(loader, hook, facts);
	facts->body.is_gpl = program__is_gpl(program);
	facts->body.is_sleepable = program->section.sleepable;
	if (hook->kind == HOOK_TRACEPOINT)
		facts->copy_obstacle =
			tracepoint_layout__obstacle(&hook->tracepoint.layout, hook->name);
	if (hook__fields(hook))
		gather_probe(hook__fields(hook), facts);
	if (hook->kind != HOOK_PROBE)
		return NULL;
	facts->body.may_read_ip = !facts->probe.is_user && program__may_read_ip(program);
	return hook_facts__suggest_links(facts) ? hook__gather_link_facts(loader, hook) : NULL;
}

void hook__examine_code(struct hook *hook, const struct code *body)
{
	const struct program *program = hook->program;
	struct hook_facts *facts = &hook->facts;

	hook->stack = (struct body_stack){
		.program = code__stack_depth(body),
		.subprograms = code__subprogram_stack(body),
		.calls_unwinder = code__calls(body, STACK_ID_HELPER),
		.subprogram_calls_unwinder = code__subprogram_calls(body, STACK_ID_HELPER),
	};
	facts->options.takes_stack_id |= hook->stack.calls_unwinder;
	facts->body.makes_tail_calls = code__calls(body, BPF_FUNC_tail_call);
	facts->body.overrides_returns = code__calls(body, BPF_FUNC_override_return);
	if (hook->kind == HOOK_PROBE || hook->kind == HOOK_TRACEPOINT)
		facts->body.stack_room = body_stack__room_for_samples(
			&hook->stack, &program->by_name, hook__values(hook),
			program->section.prog_type);
}
