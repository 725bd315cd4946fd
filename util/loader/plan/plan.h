/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_PLAN_PLAN_H
#define PERF_BPF_LOADER_PLAN_PLAN_H

/*
 * The way from a hit to the output. It is chosen once for each hook, from facts that were gathered
 * before, by a function that makes no system call. The code generator, the attaching and the
 * rewriting of samples all follow the plan, and decide nothing themselves.
 *
 * The simplest way is the kernel's: the program returns 1, and the kernel writes its usual sample
 * to a perf event. That is not always good enough:
 *
 * - The kernel's sample cannot say that an argument could not be read, and tracefs cannot express
 *   every DWARF location. So our code builds the sample in BPF, in the same layout, sends it with
 *   bpf_perf_event_output(), and returns 0.
 * - tracefs is slow to create thousands of probes, where a multi-attach link takes one call. A link
 *   has no perf event behind it, so its samples must be built too.
 * - A tracepoint is shared, and a program that returns 0 hides the hit from every other tool. So
 *   our code always returns 1 there, and sends a copy of the record for the hits that are kept.
 * - A query with an aggregate needs no samples at all. It counts in a map.
 *
 * Building a sample takes a GPL licence, some stack, and control after the program's exit, which a
 * tail call takes away. Without those the plan falls back on the kernel's sample and notes the
 * reason. It fails only if the user asked for something that the fallback cannot give.
 *
 * Some parts of a sample cannot come from the program that makes it. They are produced elsewhere,
 * and joined to it later: see enum hook_join.
 */

#include "base/error.h"
#include "loader/image/section.h"

enum hook_kind {
	HOOK_PROBE, /* kprobes or uprobes */
	HOOK_ENTRY, /* the entries of the functions of a return probe that needs its calls */
	HOOK_TRACEPOINT,
	HOOK_SAMPLING, /* a sampling event, such as cpu-clock */
	HOOK_LINK,     /* fentry, fexit or a raw tracepoint: attached, but not recorded */
};

/* Whether the stack can hold, besides the program's own, what building a sample needs. */
enum stack_room {
	STACK_ROOM_ENOUGH,
	STACK_ROOM_DOUBTFUL, /* the verifier is likely to refuse the calls of subprograms */
	STACK_ROOM_NONE,
};

struct hook_facts {
	enum hook_kind kind;

	struct {
		bool kernel_samples_only; /* another perf records the event */
		bool has_kernel_filter, has_modifiers;
		bool counts;         /* its hits go to a table */
		bool takes_stack_id; /* for its table, or in its body once that is relocated */
		bool entry_takes_stack_id;
		bool unwinds_in_bpf, follows_frame_pointers;
		bool takes_branches;
		bool starts_span, ends_span;
		enum section_multi multi;
	} options;

	struct {
		bool is_gpl, is_sleepable, may_read_ip;
		/* These three are known only once the program is relocated. */
		bool makes_tail_calls, overrides_returns;
		enum stack_room stack_room;
	} body;

	struct {
		bool is_user, is_return, has_entry;
		size_t nr_sites, nr_function_starts;
		/* The text of the first argument of each sort; or NULL. */
		const char *arg_in_memory;      /* reading it can fail */
		const char *arg_beyond_tracefs; /* the kernel cannot fetch it at some site */
	} probe;

	/* These need to be gathered only if hook_facts__suggest_links(). */
	struct {
		bool are_supported;
		bool functions_are_listed; /* the kernel tells which ones a link can take */
		bool spare_others; /* having the uprobes in every process slows no bystander */
	} links;

	/* For a tracepoint: why a copy would differ from the kernel's sample; or NULL. */
	const char *copy_obstacle;
};

enum hook_attach {
	ATTACH_TRACEFS,    /* to probe events that we create there */
	ATTACH_MULTI_LINK, /* except at the kprobe sites that no link can take */
	ATTACH_TRACEPOINT,
	ATTACH_SAMPLING_EVENT,
	ATTACH_LINK,
};

/* What becomes of a hit that the program keeps. */
enum hook_emit {
	EMIT_NOTHING,
	EMIT_KERNEL_SAMPLE,
	EMIT_BUILT_SAMPLE,
	EMIT_RECORD_COPY,
	EMIT_TABLE_ROW,
	EMIT_SPAN_START, /* for the end of a keyed span */
	EMIT_SAVED_CALL, /* for the return probe; see loader/shared/span-store.h */
};

enum hook_join {
	JOIN_CALL = 1,      /* in BPF: what the entry saved */
	JOIN_STACK = 2,     /* by thread and time: the user stack that the unwinder sends */
	JOIN_BRANCHES = 4,  /* see loader/fixup/branches.h */
	JOIN_CALLER = 8,    /* see loader/fixup/caller.h */
	JOIN_SPAN = 16,     /* in BPF: what the start of a keyed span saved */
	JOIN_STACK_ID = 64, /* in BPF: see loader/codegen/stack-code.h */
};

struct hook_plan {
	enum hook_attach attach;
	enum hook_emit emit;
	unsigned int joins;
	/*
	 * The kernel's record of a hit is not used: tracefs is told of no arguments, and a
	 * tracepoint always gets the verdict 1. That holds for built samples and copies, and for a
	 * table in place of either.
	 */
	bool owns_record;
	/* Why a link, a built sample or a copy was wanted but could not be had; or NULL. */
	const char *reason;
};

/* The text of the first argument that the kernel's own sample may get wrong; or NULL. */
const char *hook_facts__demanding_arg(const struct hook_facts *facts);

/*
 * The maps that all hooks share are created before any program is relocated. These need none of the
 * facts that come later, and are true of every hook whose plan can turn out that way.
 */
bool hook_facts__suggest_links(const struct hook_facts *facts);
bool hook_facts__allow_links(const struct hook_facts *facts);
bool hook_facts__may_build_samples(const struct hook_facts *facts);

/* For any kind but HOOK_ENTRY. */
struct error *hook_plan__choose(const struct hook_facts *facts, struct hook_plan *plan);
struct hook_plan hook_plan__of_entry(const struct hook_plan *return_plan);

static inline bool hook_plan__counts(const struct hook_plan *plan)
{
	return plan->emit == EMIT_TABLE_ROW;
}

/* Whether a hit that is kept ends with a tail call to the unwinder. */
static inline bool hook_plan__calls_unwinder(const struct hook_plan *plan)
{
	return plan->joins & JOIN_STACK;
}

/* Whether the hits that the program drops are hidden from the tracepoint's other users. */
static inline bool hook_plan__hides_hits(const struct hook_plan *plan)
{
	return plan->attach == ATTACH_TRACEPOINT && !plan->owns_record;
}

/* With fewer sites than these, tracefs takes under about 50 ms. */
#define PLAN_MANY_UPROBES 2000
#define PLAN_MANY_KPROBES 16

#endif
