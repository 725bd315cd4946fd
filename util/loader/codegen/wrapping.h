/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_WRAPPING_H
#define PERF_BPF_LOADER_CODEGEN_WRAPPING_H

/* All that the code around a program depends on. See loader/codegen/wrapper.h for that code. */

#include "bpf_skel/scope.h"
#include "loader/codegen/bundle.h"
#include "loader/codegen/fetch-code.h"
#include "loader/fixup/tracepoint-copy.h"
#include "loader/image/by-name.h"
#include "loader/plan/plan.h"
#include "loader/shared/state.h"
#include "probe/model/span-key.h"

/* BPF passes five arguments, and the context and err are two of them. */
#define PROLOGUE_MAX_ARGS 3
/* A uprobe's epilogue can be preempted, so each CPU has several places to build a sample. */
#define PROLOGUE_SLOTS_PER_CPU 4
/* A slot starts with a word that says whether it is taken. */
#define PROLOGUE_SLOT_HEADER 8

/* What makes a hit the target's. */
struct target_test {
	bool by_cpu, by_mark, by_cgroup;
	enum scope_mark least_mark;
	u64 cgroup_id;
	/* With scope=all, the program runs for the other hits too. They may also end a span. */
	bool runs_for_others;
};

/* How a return finds its call: see loader/shared/span-store.h. */
struct call_matching {
	bool by_function, by_context, by_goroutine;
	bool has_starts; /* with by_function: some sites are not at their function's entry */
};

/* For a side of a keyed span. The plan says which side it is. */
struct span_matching {
	const struct span_key *key;
	const struct span_args *args;
	bool filter_chooses; /* which hits are ends */
};

/* In bytes: see code__stack_depth() and code__subprogram_stack(). */
struct body_stack {
	u32 program, subprograms;
	bool calls_unwinder, subprogram_calls_unwinder; /* see loader/codegen/stack-code.h */
};

/* Descriptors, borrowed. Each is looked at only if the rest of the wrapping calls for its map. */
struct wrapper_maps {
	int marks, cgroup;
	int output, slots;            /* for the samples that the epilogue makes */
	int kept;                     /* the program array for JOIN_STACK */
	int unwinder;                 /* and that for JOIN_STACK_ID */
	int starts;                   /* see loader/shared/span-store.h */
	int snapshots, branch_output; /* see loader/fixup/branches.h */
};

struct wrapping;

/* What a query adds to the wrapper. See loader/query/query.h. */
struct query_code {
	const void *query;
	/*
	 * Falls through if the filter may hold, whatever a span's start has kept; or NULL. A value
	 * that cannot be read leads to UNREAD, unless that is NULL.
	 */
	void (*emit_guess)(const struct wrapping *wrapping, struct insns *code,
			   struct label *dropped, struct label *unread);
	/* Counts the hit in the table; or NULL. */
	void (*emit_row)(const struct wrapping *wrapping, struct insns *code);
	const bool *is_tested; /* for each argument, whether the filter reads it; or NULL */
	bool is_body;          /* there is no other program, so nothing is passed to one */
};

struct wrapping {
	struct hook_plan plan;
	const struct state *state;
	u32 counters;
	bool count_runs;
	bool is_prefault; /* see loader/codegen/prefault-code.h for these two */
	bool takes_verdicts;
	bool reports_calls; /* for a return probe and its entry: --outstanding lists the calls */
	u64 period;         /* see hook__period() */
	struct target_test target;

	struct fetch_env env;        /* its probe is NULL unless it is on one, or on a tracepoint */
	const struct bundle *bundle; /* for a probe; else NULL */
	u32 bundle_index;
	const struct tracepoint_layout *layout; /* for a tracepoint; else NULL */
	const struct by_name *by_name;
	struct query_code query;
	struct call_matching calls;
	struct span_matching span;
	const struct span_store *stores[NR_SPAN_KINDS]; /* of the spans that it starts or ends */

	struct wrapper_maps maps;
	u32 slot_size;
	struct body_stack stack;
	u32 scratch; /* at the top of the stack, for fetches and a query; at least FETCH_STACK_SIZE
			counts */
	u32 unused_scratch; /* of that; for wrapping__emit() to set */
};

/*
 * Whether the prologue fetches argument ARG, so that the sample has the very value that decided on
 * it. A query's other arguments are read only when they are needed.
 */
static inline bool wrapping__fetches_early(const struct wrapping *wrapping, size_t arg)
{
	const struct probe_arg *early = &wrapping->env.probe->args.v[arg];
	const struct query_code *query = &wrapping->query;

	if (arg >= PROLOGUE_MAX_ARGS || arg >= probe_event__nr_inputs(wrapping->env.probe))
		return false;
	return !query->is_body ||
	       (query->is_tested && query->is_tested[arg] && !value_type__is_string(early->type));
}

/* Of the functions of one event, some may have no probe on their entry. */
static inline bool wrapping__joins_call(const struct wrapping *wrapping)
{
	return (wrapping->plan.joins & JOIN_CALL) && wrapping->bundle &&
	       !wrapping->bundle->has_no_entry;
}

#endif
