/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_FETCH_CODE_H
#define PERF_BPF_LOADER_CODEGEN_FETCH_CODE_H

/* A fetch as BPF code. */

#include "loader/codegen/fetch-env.h"

/* How many bytes of the stack its fetches use. PROBE may be NULL. */
u32 probe_event__fetch_stack(const struct probe_event *probe);

/* Where the probe is at run time; for a return probe, that is its function. */
void emit_site_address(struct insns *code, const struct fetch_env *env);
/* Leaves in R1 what REG holds at the return that the site stands for. It may call a helper. */
void emit_reg_at_return(struct insns *code, const struct fetch_env *env, unsigned int reg);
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

/* These count the characters of a string. */
bool fetch__reads_user(const struct fetch *fetch, struct value_type type);
bool fetch__reads_memory(const struct fetch *fetch, struct value_type type);

#endif
