/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_WRAPPER_H
#define PERF_BPF_LOADER_CODEGEN_WRAPPER_H

/*
 * The code around a program. The prologue decides whether the program runs at all, counts the hit
 * and fetches the arguments. The epilogue counts the verdict, and may make the sample. No I/O.
 */

#include "bpf_skel/scope.h"
#include "loader/codegen/bundle.h"
#include "loader/codegen/fetch-code.h"
#include "loader/fixup/tracepoint-copy.h"
#include "loader/image/by-name.h"
#include "loader/shared/state.h"

/* BPF passes five arguments, and the context and err are two of them. */
#define PROLOGUE_MAX_ARGS 3
/* A uprobe's epilogue can be preempted, so each CPU has several places to build a sample. */
#define PROLOGUE_SLOTS_PER_CPU 4
/* A slot starts with a word that says whether it is taken. */
#define PROLOGUE_SLOT_HEADER 8

struct wrapping {
	const struct state *state;
	u32 counters;
	bool always; /* the kernel runs the program for the target only, so there is no gate */
	bool count_runs;
	bool has_verdict;
	s32 foreign_verdict; /* for hits that are not the target's */

	/* What makes a hit the target's. */
	bool check_cpu;
	int marks_fd, cgroup_fd; /* or -1 */
	u64 cgroup_id;
	enum scope_mark least_mark;
	bool scope_all; /* the program runs for the other hits too */

	struct fetch_env env;        /* its probe is NULL for other kinds of program */
	const struct bundle *bundle; /* likewise */
	const struct by_name *by_name;

	/* With an output map, the epilogue makes the sample and tells the kernel not to. */
	int output_fd; /* or -1 */
	int slots_fd;
	u32 slot_size;
	const struct tracepoint_layout *layout; /* if that sample is a copy; else NULL */

	int on_kept_fd; /* a hit that is kept ends with a tail call through this map; or -1 */

	int calls_fd, blank_call_fd; /* see loader/shared/call.h; or -1 */
	bool calls_by_function, calls_by_context;
	int call_starts_fd; /* with calls_by_function, see loader/shared/call.h; or -1 */
	int snapshots_fd, branch_output_fd; /* see loader/fixup/branches.h; or -1 */
	bool only_counts; /* the program puts the hits that it passes in a table */

	/* Bytes of stack: see code__stack_depth() and code__subprogram_stack(). */
	u32 program_stack, subprogram_stack;
	u32 unused_scratch; /* of FETCH_STACK_SIZE; for wrapping__emit() to set */
};

/* Whether the stack has room, below the program's own, for what the epilogue must remember. */
bool wrapping__fits(const struct wrapping *wrapping);
/* Whether the subprograms of a program of that TYPE are likely to have room below all that. */
bool wrapping__fits_subprograms(const struct wrapping *wrapping, enum bpf_prog_type type);
void wrapping__emit(const struct wrapping *wrapping, struct insns *prologue,
		    struct insns *epilogue);
/*
 * A whole program, to run before the other. It is sleepable, and touches the user memory that the
 * arguments are in: an ordinary program cannot read a page that the target has not used yet. It
 * leaves other tasks alone, and with IS_GATED the target too while the gate is shut.
 */
void wrapping__emit_pager(const struct wrapping *wrapping, bool is_gated, struct insns *code);

/* A whole program, for the entry of a function whose return probe wants to know its call. */
void wrapping__emit_entry(const struct wrapping *wrapping, struct insns *code);
/* A whole program, for a raw tracepoint, that only counts `fired`. */
void wrapping__emit_witness(const struct wrapping *wrapping, struct insns *code);

#endif
