// SPDX-License-Identifier: GPL-2.0-only
#include "loader/plan/plan.h"

#include "../lib/harness.h"

#define UPROBE(nr) .kind = HOOK_PROBE, .probe.is_user = true, .probe.nr_sites = (nr)
#define KPROBE(nr) .kind = HOOK_PROBE, .probe.nr_sites = (nr), .probe.nr_function_starts = (nr)
#define TRACEPOINT .kind = HOOK_TRACEPOINT
#define GPL .body.is_gpl = true
#define IN_MEMORY .probe.arg_in_memory = "p->x"
#define COMPUTED .probe.arg_beyond_tracefs = "n"
#define LINKS .links = { true, true, true }
#define MULTI(choice) .options.multi = SECTION_MULTI_##choice
#define COUNTS .options.counts = true

static const struct {
	const char *name;
	struct hook_facts facts;
	struct hook_plan plan;
} plans[] = {
	/* Probes in tracefs. */
	{ "a uprobe with arguments in registers",
	  { UPROBE(1), GPL },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, NULL } },
	{ "the same without a licence",
	  { UPROBE(1) },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, NULL } },
	{ "an argument in memory",
	  { UPROBE(1), GPL, IN_MEMORY },
	  { ATTACH_TRACEFS, EMIT_BUILT_SAMPLE, 0, true, NULL } },
	{ "an argument beyond tracefs",
	  { UPROBE(1), GPL, COMPUTED },
	  { ATTACH_TRACEFS, EMIT_BUILT_SAMPLE, 0, true, NULL } },
	{ "the same with a crowded stack",
	  { UPROBE(1), GPL, COMPUTED, .body.stack_room = STACK_ROOM_DOUBTFUL },
	  { ATTACH_TRACEFS, EMIT_BUILT_SAMPLE, 0, true, NULL } },
	{ "memory, under another perf",
	  { UPROBE(1), GPL, IN_MEMORY, .options.kernel_samples_only = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "another perf records the event" } },
	{ "memory, with a filter",
	  { UPROBE(1), GPL, IN_MEMORY, .options.has_kernel_filter = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "the event has a filter" } },
	{ "memory, in a sleepable program",
	  { UPROBE(1), GPL, IN_MEMORY, .body.is_sleepable = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "the program is sleepable" } },
	{ "memory, with tail calls",
	  { UPROBE(1), GPL, IN_MEMORY, .body.makes_tail_calls = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "the program makes tail calls" } },
	{ "memory, with a full stack",
	  { UPROBE(1), GPL, IN_MEMORY, .body.stack_room = STACK_ROOM_NONE },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false,
	    "the program uses nearly all its stack" } },
	{ "memory, with deep subprograms",
	  { UPROBE(1), GPL, IN_MEMORY, .body.stack_room = STACK_ROOM_DOUBTFUL },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false,
	    "the program and its subprograms use nearly all the stack" } },
	/* Links. */
	{ "many uprobes",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, LINKS },
	  { ATTACH_MULTI_LINK, EMIT_BUILT_SAMPLE, 0, true, NULL } },
	{ "many kprobes",
	  { KPROBE(PLAN_MANY_KPROBES), GPL, LINKS },
	  { ATTACH_MULTI_LINK, EMIT_BUILT_SAMPLE, 0, true, NULL } },
	{ "too few uprobes",
	  { UPROBE(PLAN_MANY_UPROBES - 1), GPL, LINKS },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, NULL } },
	{ "multi=yes, whoever else it slows",
	  { UPROBE(1), GPL, MULTI(YES), .links.are_supported = true },
	  { ATTACH_MULTI_LINK, EMIT_BUILT_SAMPLE, 0, true, NULL } },
	{ "multi=no",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, LINKS, MULTI(NO) },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, NULL } },
	{ "a program that reads the instruction pointer",
	  { KPROBE(PLAN_MANY_KPROBES), GPL, LINKS, .body.may_read_ip = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, NULL } },
	{ "an old kernel, and an argument in memory",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, IN_MEMORY },
	  { ATTACH_TRACEFS, EMIT_BUILT_SAMPLE, 0, true, "this kernel has no links for uprobes" } },
	{ "many sites, but no kprobe links",
	  { KPROBE(PLAN_MANY_KPROBES), GPL },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false,
	    "this kernel has no links for kprobes" } },
	{ "many sites, but no list of functions",
	  { KPROBE(PLAN_MANY_KPROBES), GPL, .links.are_supported = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false,
	    "this kernel does not list the functions that a link can take" } },
	{ "many sites, but a shared library",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, .links.are_supported = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "a link would slow other processes" } },
	{ "many sites, but kretprobes",
	  { KPROBE(PLAN_MANY_KPROBES), GPL, LINKS, .probe.is_return = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false,
	    "a link would miss returns of kernel functions" } },
	{ "many sites, but no licence",
	  { UPROBE(PLAN_MANY_UPROBES), LINKS },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "the program has no GPL licence" } },
	{ "many sites, but a filter",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, LINKS, .options.has_kernel_filter = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "the event has a filter" } },
	{ "many sites, but --call-graph bpf",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, LINKS, .options.unwinds_in_bpf = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, JOIN_STACK, false, "stacks are unwound in BPF" } },
	{ "many sites, but lbr=yes",
	  { KPROBE(PLAN_MANY_KPROBES), GPL, LINKS, .options.takes_branches = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, JOIN_BRANCHES, false, "branches are recorded" } },
	{ "many sites, but error injection",
	  { KPROBE(PLAN_MANY_KPROBES), GPL, LINKS, .body.overrides_returns = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, 0, false, "the program overrides returns" } },
	/* Tracepoints. */
	{ "a tracepoint",
	  { TRACEPOINT, GPL },
	  { ATTACH_TRACEPOINT, EMIT_RECORD_COPY, 0, true, NULL } },
	{ "a tracepoint without a licence",
	  { TRACEPOINT },
	  { ATTACH_TRACEPOINT, EMIT_KERNEL_SAMPLE, 0, false, "the program has no GPL licence" } },
	{ "a tracepoint with modifiers",
	  { TRACEPOINT, GPL, .options.has_modifiers = true },
	  { ATTACH_TRACEPOINT, EMIT_KERNEL_SAMPLE, 0, false,
	    "the event has modifiers or a group" } },
	{ "a tracepoint with tail calls",
	  { TRACEPOINT, GPL, .body.makes_tail_calls = true },
	  { ATTACH_TRACEPOINT, EMIT_KERNEL_SAMPLE, 0, false, "the program makes tail calls" } },
	{ "a tracepoint that cannot be copied",
	  { TRACEPOINT, GPL, .copy_obstacle = "it is odd" },
	  { ATTACH_TRACEPOINT, EMIT_KERNEL_SAMPLE, 0, false, "it is odd" } },
	/* Tables. */
	{ "a table",
	  { UPROBE(1), GPL, COUNTS },
	  { ATTACH_TRACEFS, EMIT_TABLE_ROW, 0, false, NULL } },
	{ "a table on a link",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, LINKS, COUNTS },
	  { ATTACH_MULTI_LINK, EMIT_TABLE_ROW, 0, true, NULL } },
	{ "a table on a tracepoint that cannot be copied",
	  { TRACEPOINT, GPL, COUNTS, .copy_obstacle = "it is odd" },
	  { ATTACH_TRACEPOINT, EMIT_TABLE_ROW, 0, true, NULL } },
	{ "--by stack at many sites",
	  { UPROBE(PLAN_MANY_UPROBES), GPL, LINKS, COUNTS, .options.takes_stack_id = true },
	  { ATTACH_TRACEFS, EMIT_TABLE_ROW, JOIN_STACK_ID, false, "stacks are unwound in BPF" } },
	/* The other joins and kinds. */
	{ "a return that needs its call",
	  { UPROBE(1), GPL, COMPUTED, .probe.is_return = true, .probe.has_entry = true },
	  { ATTACH_TRACEFS, EMIT_BUILT_SAMPLE, JOIN_CALL, true, NULL } },
	{ "-g on a uprobe",
	  { UPROBE(1), GPL, .options.follows_frame_pointers = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, JOIN_CALLER, false, NULL } },
	{ "-g on a kprobe",
	  { KPROBE(1), GPL, .options.follows_frame_pointers = true },
	  { ATTACH_TRACEFS, EMIT_KERNEL_SAMPLE, JOIN_CALLER, false, NULL } },
	{ "a sampling event",
	  { .kind = HOOK_SAMPLING, .options.unwinds_in_bpf = true },
	  { ATTACH_SAMPLING_EVENT, EMIT_KERNEL_SAMPLE, JOIN_STACK, false, NULL } },
	{ "fentry", { .kind = HOOK_LINK, GPL }, { ATTACH_LINK, EMIT_NOTHING, 0, false, NULL } },
};

TEST(every_plan_and_its_reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(plans); i++) {
		struct hook_plan plan;

		test__context("%s", plans[i].name);
		if (!EXPECT_OK(hook_plan__choose(&plans[i].facts, &plan)))
			continue;
		EXPECT_EQ(plan.attach, plans[i].plan.attach);
		EXPECT_EQ(plan.emit, plans[i].plan.emit);
		EXPECT_EQ(plan.joins, plans[i].plan.joins);
		EXPECT_EQ(plan.owns_record, plans[i].plan.owns_record);
		EXPECT_STR(plan.reason, plans[i].plan.reason);
	}
}

TEST(the_shared_maps_are_made_for_whatever_the_plan_turns_out_to_be)
{
	for (size_t i = 0; i < ARRAY_SIZE(plans); i++) {
		struct hook_facts early = plans[i].facts;

		test__context("%s", plans[i].name);
		early.body.makes_tail_calls = early.body.overrides_returns = false;
		early.body.stack_room = STACK_ROOM_ENOUGH;
		if (plans[i].plan.attach == ATTACH_MULTI_LINK)
			EXPECT(hook_facts__allow_links(&early));
		if (plans[i].plan.emit == EMIT_BUILT_SAMPLE)
			EXPECT(hook_facts__may_build_samples(&early));
	}
}

TEST(an_entry_is_attached_as_its_return_is)
{
	struct hook_plan plan = hook_plan__of_entry(&(struct hook_plan){
		ATTACH_MULTI_LINK, EMIT_BUILT_SAMPLE, JOIN_CALL | JOIN_CALLER, true, NULL });

	EXPECT_EQ(plan.attach, ATTACH_MULTI_LINK);
	EXPECT_EQ(plan.emit, EMIT_SAVED_CALL);
	EXPECT_EQ(plan.joins, 0);
}

TEST(what_no_fallback_can_give_is_refused)
{
	static const struct {
		struct hook_facts facts;
		const char *error;
	} cases[] = {
		{ { UPROBE(1), GPL, MULTI(YES) },
		  "multi=yes: this kernel has no links for uprobes" },
		{ { UPROBE(1), GPL, MULTI(YES), LINKS, .body.is_sleepable = true },
		  "multi=yes does not work while the program is sleepable" },
		{ { UPROBE(1), IN_MEMORY }, "only programs with a GPL licence fetch 'p->x'" },
		{ { UPROBE(1), GPL, COMPUTED, .options.has_kernel_filter = true },
		  "'n' cannot be put in the samples while the event has a filter" },
		{ { UPROBE(1), GPL, .body.is_sleepable = true, .options.unwinds_in_bpf = true },
		  "--call-graph bpf does not work with a sleepable program" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hook_plan plan;

		EXPECT_ERROR(hook_plan__choose(&cases[i].facts, &plan), cases[i].error);
	}
}
