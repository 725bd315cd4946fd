/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_FETCH_CODE_H
#define PERF_BPF_LOADER_CODEGEN_FETCH_CODE_H

/* A fetch as BPF code. */

#include "loader/asm/insn.h"
#include "probe/model/probe-event.h"

/* The code finds the context in R6, leaves its result in R8, and keeps R7 and R9. */
#define FETCH_CTX R6
#define FETCH_RESULT R8
/* It uses this much of the stack, from the top. */
#define FETCH_STACK_SIZE (8 * (FETCH_MAX_DEPTH + 1))

struct fetch_env {
	const struct probe_event *probe;
	bool sleepable; /* reads of user memory may fault pages in */
	bool is_linked_kprobe;
	bool is_retprobe; /* the sites have the kernel's return probe */
	/* For a return probe on user code, on kernels that cannot tell it its function; or NULL. */
	const struct fetch *function_from_task;
	/* From the task to the return address that the kernel has hidden last; or all zero. */
	struct fetch_op hidden_return[3];
	int call_slot; /* where the stack has the struct saved_call of a return, or NULL */
};

/* Where the probe is at run time; for a return probe, that is its function. */
void emit_site_address(struct insns *code, const struct fetch_env *env);
/* Where the call returns to. The sites are on its entry, or on its return. */
void emit_return_address(struct insns *code, const struct fetch_env *env);
/*
 * For a sleepable program: reads SIZE bytes of user memory, at FETCH_RESULT + OFFSET, into the top
 * word of the stack, and brings their page in if need be. Leaves 0 or an error in R0.
 */
void emit_paging_read(struct insns *code, s64 offset, u32 size);
/* Gives the value, cut and extended as TYPE says, or jumps to FAILED. FETCH is not empty. */
void emit_fetch(struct insns *code, const struct fetch_env *env, const struct fetch *fetch,
		struct value_type type, struct label *failed);

/*
 * Copies the string at FETCH_RESULT, or else the task's name, to the SIZE bytes at R1. Leaves a
 * negative error in R0, or else the size of the string (0 for the name).
 */
void emit_copy_string(struct insns *code, struct value_type type, bool is_comm, u32 size);

/* These count the characters of a string. */
bool fetch__reads_user(const struct fetch *fetch, struct value_type type);
bool fetch__reads_memory(const struct fetch *fetch, struct value_type type);

#endif
