/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_ASM_SPLICE_H
#define PERF_BPF_LOADER_ASM_SPLICE_H

/* A relocated program, and the same with our code before and after its main function. */

#include <bpf/bpf.h>

#include "base/error.h"
#include "loader/asm/insn.h"

struct code {
	struct insns insns; /* the main function, then its subprograms */
	ARRAY(struct bpf_func_info) funcs;
	ARRAY(struct bpf_line_info) lines;
};

#define CODE(name) __cleanup(code__release) struct code name = { 0 }
void code__release(struct code *code);

/* Points OPTS at the records of its functions and lines. */
void code__describe(const struct code *code, struct bpf_prog_load_opts *opts);

#define CODE_STACK_SIZE 512
/* The bytes of stack that the main function uses, or more; a multiple of 8. */
u32 code__stack_depth(const struct code *code);
/* What the verifier charges for a function that uses DEPTH bytes. From Linux 6.9 it can be less. */
static inline u32 code__frame_size(u32 depth)
{
	return round_up(max(depth, 1U), 32U);
}

/*
 * The frames of the deepest chain of subprograms and callbacks below the main function. On most
 * kernels they share the CODE_STACK_SIZE bytes with it.
 */
u32 code__subprogram_stack(const struct code *code);
/* How much of the top LIMIT bytes of the stack INSNS use. */
u32 insns__stack_depth(const struct insns *insns, u32 limit);

/* Whether its `imm` is the distance to a subprogram, as a jump's `off` is to its target. */
bool insn__names_subprogram(const struct bpf_insn *insn);
bool insn__calls(const struct bpf_insn *insn, enum bpf_func_id helper);
/* The index of the first call at or after FROM; or the number of instructions. */
size_t code__find_call(const struct code *code, enum bpf_func_id helper, size_t from);
bool code__calls(const struct code *code, enum bpf_func_id helper);
bool code__subprogram_calls(const struct code *code, enum bpf_func_id helper);

/* The main function starts where PROLOGUE ends, and each of its exits goes to EPILOGUE. */
struct error *code__splice(const struct code *code, const struct insns *prologue,
			   const struct insns *epilogue, struct code *spliced);
/* Each call of HELPER gives VALUE instead. */
void code__replace_call(struct code *code, enum bpf_func_id helper, s32 value);

/* If its functions have no BTF types, gives them all this one. The next two calls need types. */
void code__type_functions(struct code *code, u32 type_id);
void code__append_function(struct code *code, const struct insns *function, u32 type_id);
/*
 * The first MAIN_SIZE instructions of HEAD become the main function. The rest of HEAD and the old
 * main function become one subprogram.
 */
void code__prepend_main(struct code *code, const struct insns *head, u32 main_size, u32 type_id);

#endif
