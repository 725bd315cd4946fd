// SPDX-License-Identifier: GPL-2.0-only
#include "loader/plan/plan.h"

#define NO_LICENCE "the program has no GPL licence"

bool hook_facts__suggest_links(const struct hook_facts *facts)
{
	if (facts->kind != HOOK_PROBE || facts->options.multi != SECTION_MULTI_AUTO)
		return facts->kind == HOOK_PROBE && facts->options.multi == SECTION_MULTI_YES;
	if (facts->probe.is_user)
		return facts->probe.nr_sites >= PLAN_MANY_UPROBES;
	/* On a link, kernels differ in where a kprobe's instruction pointer is. */
	return facts->probe.nr_function_starts >= PLAN_MANY_KPROBES && !facts->body.may_read_ip;
}

/* Like the other functions called why_*(), this returns NULL if nothing is in the way. */
static const char *why_system_bars_links(const struct hook_facts *facts)
{
	bool is_user = facts->probe.is_user;

	/* The calls that are under way in all its functions would share a few slots. */
	if (!is_user && facts->probe.is_return)
		return "a link would miss returns of kernel functions";
	if (!facts->links.are_supported)
		return is_user ? "this kernel has no links for uprobes" :
				 "this kernel has no links for kprobes";
	if (!is_user && !facts->links.functions_are_listed)
		return "this kernel does not list the functions that a link can take";
	if (is_user && !facts->links.spare_others && facts->options.multi == SECTION_MULTI_AUTO)
		return "a link would slow other processes";
	return NULL;
}

bool hook_facts__allow_links(const struct hook_facts *facts)
{
	return hook_facts__suggest_links(facts) && !why_system_bars_links(facts);
}

const char *hook_facts__demanding_arg(const struct hook_facts *facts)
{
	return facts->probe.arg_in_memory ?: facts->probe.arg_beyond_tracefs;
}

bool hook_facts__may_build_samples(const struct hook_facts *facts)
{
	return hook_facts__demanding_arg(facts) || hook_facts__allow_links(facts);
}

static const char *why_no_own_record(const struct hook_facts *facts)
{
	if (facts->options.kernel_samples_only)
		return "another perf records the event";
	if (facts->options.has_kernel_filter)
		return "the event has a filter";
	if (facts->body.is_sleepable)
		return "the program is sleepable";
	if (facts->body.makes_tail_calls)
		return "the program makes tail calls";
	if (facts->body.stack_room == STACK_ROOM_NONE)
		return "the program uses nearly all its stack";
	/* With no other way to make the samples, it is worth asking the verifier. */
	if (facts->body.stack_room == STACK_ROOM_DOUBTFUL && !facts->probe.arg_beyond_tracefs)
		return "the program and its subprograms use nearly all the stack";
	return NULL;
}

static bool needs_unwinder(const struct hook_facts *facts)
{
	return facts->options.unwinds_in_bpf || facts->options.takes_stack_id ||
	       facts->options.entry_takes_stack_id;
}

static const char *why_program_bars_links(const struct hook_facts *facts)
{
	if (!facts->body.is_gpl)
		return NO_LICENCE;
	/* A tail call cannot go from a program on a link to one that is not. */
	if (needs_unwinder(facts))
		return "stacks are unwound in BPF";
	if (facts->options.takes_branches)
		return "branches are recorded";
	if (!facts->probe.is_user && facts->body.overrides_returns)
		return "the program overrides returns";
	return NULL;
}

static struct error *choose_attachment(const struct hook_facts *facts, struct hook_plan *plan)
{
	bool insists = facts->options.multi == SECTION_MULTI_YES;

	plan->attach = ATTACH_TRACEFS;
	if (!hook_facts__suggest_links(facts))
		return NULL;
	plan->reason = why_system_bars_links(facts);
	if (plan->reason)
		return insists ? error__new(EOPNOTSUPP, "multi=yes: %s", plan->reason) : NULL;
	plan->reason = why_no_own_record(facts) ?: why_program_bars_links(facts);
	if (plan->reason && insists)
		return error__new(EINVAL, "multi=yes does not work while %s", plan->reason);
	if (!plan->reason)
		plan->attach = ATTACH_MULTI_LINK;
	return NULL;
}

static struct error *plan_probe(const struct hook_facts *facts, struct hook_plan *plan)
{
	const char *arg = hook_facts__demanding_arg(facts), *obstacle = why_no_own_record(facts);

	TRY(choose_attachment(facts, plan));
	if (arg && !facts->body.is_gpl)
		return error__hint(
			error__new(EINVAL,
				   "the kernel lets only programs with a GPL licence fetch '%s'",
				   arg),
			"add: char _license[] SEC(\"license\") = \"GPL\";");
	if (obstacle && facts->probe.arg_beyond_tracefs)
		return error__new(EINVAL, "'%s' cannot be put in the samples while %s",
				  facts->probe.arg_beyond_tracefs, obstacle);
	if (arg && !plan->reason)
		plan->reason = obstacle;
	plan->owns_record = !obstacle && (arg || plan->attach == ATTACH_MULTI_LINK);
	plan->emit = plan->owns_record ? EMIT_BUILT_SAMPLE : EMIT_KERNEL_SAMPLE;
	if (facts->probe.has_entry)
		plan->joins |= JOIN_CALL;
	if (facts->options.follows_frame_pointers)
		plan->joins |= JOIN_CALLER;
	return NULL;
}

static const char *why_no_copy(const struct hook_facts *facts)
{
	if (!facts->body.is_gpl && !facts->options.counts)
		return NO_LICENCE;
	if (facts->options.has_modifiers)
		return "the event has modifiers or a group";
	return why_no_own_record(facts) ?: (facts->options.counts ? NULL : facts->copy_obstacle);
}

struct error *hook_plan__choose(const struct hook_facts *facts, struct hook_plan *plan)
{
	*plan = (struct hook_plan){
		.joins = (facts->options.unwinds_in_bpf ? JOIN_STACK : 0) |
			 (facts->options.takes_stack_id ? JOIN_STACK_ID : 0) |
			 (facts->options.takes_branches ? JOIN_BRANCHES : 0) |
			 (facts->options.ends_span ? JOIN_SPAN : 0),
	};
	if (needs_unwinder(facts) && facts->body.is_sleepable)
		return error__new(EINVAL, "%s does not work with a sleepable program",
				  facts->options.takes_stack_id ? "a whole stack" :
								  "--call-graph bpf");
	if (facts->options.takes_stack_id && facts->kind == HOOK_LINK)
		return error__new(
			EINVAL,
			"only a program on a probe, a tracepoint or a sampling event can take a whole stack");
	if (facts->options.counts && facts->body.makes_tail_calls)
		return error__new(EINVAL,
				  "its hits cannot be counted in a table, as it makes tail calls");

	switch (facts->kind) {
	case HOOK_PROBE:
		TRY(plan_probe(facts, plan));
		break;
	case HOOK_TRACEPOINT:
		/* No sample of the kernel's has the arguments that a section lists. */
		if (hook_facts__demanding_arg(facts))
			TRY(plan_probe(facts, plan));
		plan->attach = ATTACH_TRACEPOINT;
		if (plan->owns_record)
			break;
		plan->reason = why_no_copy(facts);
		plan->owns_record = !plan->reason;
		plan->emit = plan->owns_record ? EMIT_RECORD_COPY : EMIT_KERNEL_SAMPLE;
		break;
	case HOOK_SAMPLING:
		plan->attach = ATTACH_SAMPLING_EVENT;
		plan->emit = EMIT_KERNEL_SAMPLE;
		break;
	case HOOK_LINK:
		plan->attach = ATTACH_LINK;
		plan->emit = EMIT_NOTHING;
		break;
	case HOOK_ENTRY:
		return error__new(EINVAL, "the plan of an entry follows from that of its return");
	}
	if (facts->options.starts_span) {
		plan->emit = EMIT_SPAN_START;
		plan->owns_record = true;
		plan->joins &= JOIN_CALL | JOIN_STACK_ID;
	}
	if (facts->options.counts)
		plan->emit = EMIT_TABLE_ROW;
	return NULL;
}

struct hook_plan hook_plan__of_entry(const struct hook_plan *return_plan)
{
	return (struct hook_plan){ .attach = return_plan->attach, .emit = EMIT_SAVED_CALL };
}
