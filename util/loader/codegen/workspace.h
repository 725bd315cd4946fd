/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_WORKSPACE_H
#define PERF_BPF_LOADER_CODEGEN_WORKSPACE_H

/*
 * Where BPF code puts together a string from its pieces: a path, or a list of words. The stack is
 * too small, and the verifier cannot tell that a piece of any size at any place fits a buffer
 * unless that has room to spare. A uprobe's program can be preempted, so each CPU has several
 * workspaces.
 *
 * The state of a walk is kept here too. The verifier does not follow it, and so finds each round of
 * a loop in one state.
 */

#include "base/error.h"
#include "loader/codegen/fetch-env.h"

/* A power of two. A piece starts within it, and has at most WORKSPACE_MAX_PIECE bytes. */
#define WORKSPACE_TEXT_SIZE 16384
#define WORKSPACE_MAX_PIECE 4096

struct workspace {
	u64 is_taken;
	u64 under, top; /* the two words that the fetch gave */
	u64 errors;     /* 0 while all could be read */
	u64 position;   /* in the text */
	u64 words[8];   /* for the walk */
	char text[WORKSPACE_TEXT_SIZE + WORKSPACE_MAX_PIECE];
};

#define WORKSPACE FETCH_RESULT
#define WORKSPACE_FIELD(member) ((int)offsetof(struct workspace, member))
/* The counter of a walk's loop, in the stack of the fetches. */
#define WORKSPACE_COUNTER_SLOT (-16)

struct error *workspaces__create(u32 nr_cpus, int *fd);

/*
 * Follows a fetch. Points WORKSPACE, and the word at HOLDER of the stack, at a free workspace,
 * whose `errors` and `position` are 0. Otherwise jumps to FAILED. Uses the top three words of the
 * stack.
 */
void emit_take_workspace(struct insns *code, const struct fetch_env *env, int holder,
			 struct label *failed);
/* Frees the one that HOLDER points to, unless that is 0. Uses R1. */
void emit_free_workspace(struct insns *code, int holder);

/* TO = the address of the text at `position`. */
void emit_workspace_position(struct insns *code, enum insn_reg to);

#endif
