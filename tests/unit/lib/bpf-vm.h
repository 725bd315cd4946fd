/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNIT_BPF_VM_H
#define PERF_BPF_UNIT_BPF_VM_H

/*
 * Runs the BPF code that the loader generates, without a kernel. It knows the instructions and the
 * helpers that the emitters use. The test fails at any other, and at an access outside the stack,
 * the context and the maps. As in the kernel, a helper leaves nothing useful in R1 to R5.
 */

#include "base/strbuf.h"
#include "loader/asm/insn.h"

#define VM_STACK_SIZE 512
#define VM_MAX_MAPS 8
/* Helpers can read `memory` at this address, and fault anywhere else outside the program's own. */
#define VM_MEMORY_ADDR 0x7f0000001000ULL

/* Its descriptor is its index. An array map has a key_size of 0, and one entry. */
struct vm_map {
	u32 key_size, value_size, max_entries;
	ARRAY(char *) entries; /* each is a value, and then its key */
};

struct bpf_vm {
	u64 ctx[64];
	char memory[4096];
	u32 cpu, pid, tid;
	u64 time_ns;
	const char *comm;

	struct vm_map maps[VM_MAX_MAPS];
	int nr_maps;

	/* What the last run did. A tail call ends it. */
	struct strbuf output;
	int output_fd, tail_call_fd; /* or -1 */

	u64 regs[FP + 1];
	u64 stack[VM_STACK_SIZE / sizeof(u64)];
};

#define BPF_VM(name) __cleanup(bpf_vm__release) struct bpf_vm name = { .comm = "" }

/* These return the descriptor. */
int bpf_vm__add_array(struct bpf_vm *vm, u32 size);
int bpf_vm__add_hash(struct bpf_vm *vm, u32 key_size, u32 value_size, u32 max_entries);
void *bpf_vm__array(const struct bpf_vm *vm, int fd);
/* Sets a register of the probed code in the context. REG is its DWARF number. */
void bpf_vm__set_reg(struct bpf_vm *vm, unsigned int reg, u64 value);
/* Returns R0. */
u64 bpf_vm__run(struct bpf_vm *vm, const struct insns *code);
void bpf_vm__release(struct bpf_vm *vm);

#endif
