/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ABI_H
#define PERF_BPF_ARCH_ABI_H

/*
 * The calling convention of C and C++.
 *
 * Where DWARF does not say where a value is (results, $argN, parameters known only from BTF), its
 * type decides. The caller reduces each type to a shape, which lists the scalars in it, and the
 * architecture maps shapes to locations:
 *
 *	struct abi_cursor cursor = arch__begin_args(&result);
 *
 *	for each parameter, in order:
 *		location = arch__assign_arg(&cursor, &shape);
 */

#include "arch/regs.h"
#include "base/array.h"

/* No convention looks inside a larger struct, so the shape of one need not list its fields. */
#define ABI_MAX_SPLIT_SIZE 64
#define ABI_MAX_REGS 4

/* A scalar, or one within a struct, union or array. A complex number makes two. */
struct abi_field {
	enum abi_field_kind {
		ABI_INTEGER, /* pointers and enums too */
		ABI_BITS,    /* integer data that needs no alignment, such as a bit-field */
		ABI_FLOAT,
		ABI_VECTOR,
		ABI_TRUNCATED, /* stands for the rest, if there are too many to list
				*/
	} kind;
	u64 first_bit, nr_bits;
	bool is_repeat; /* it is in an element of an array other than the first */
};

/* A zeroed one is the shape of void. */
struct abi_shape {
	u64 size;
	u64 member_alignment; /* the largest that an attribute gives a direct member; or 0 */
	bool is_aggregate;
	bool is_pinned; /* a C++ object that must keep its address, as it is not trivial to copy */
	ARRAY(struct abi_field) fields;
};

struct abi_location {
	enum {
		ABI_UNKNOWN, /* compilers disagree, or it is in registers that no probe can read */
		ABI_IN_REGS,
		ABI_ON_STACK,
	} kind;
	/* What is there is the address of the value. */
	bool by_address;
	/* For a result: the register has that address at the entry, and may not keep it. */
	bool only_at_entry;

	/* Each register holds the next `piece_size` bytes. NO_REG stands for a piece of padding. */
	int regs[ABI_MAX_REGS];
	u32 nr_regs, piece_size;
	/* From the stack pointer at the function's entry. */
	s64 stack_offset;
};

/* What the arguments so far have used up. */
struct abi_cursor {
	u32 nr_integer_regs, nr_vector_regs;
	s64 stack_size;
	bool is_lost; /* one had an unknown location, and so have all that follow */
};

struct abi_location arch__locate_result(const struct abi_shape *result);
/* The address of a large result may take the place of the first argument. */
struct abi_cursor arch__begin_args(const struct abi_shape *result);
struct abi_location arch__assign_arg(struct abi_cursor *cursor, const struct abi_shape *shape);

/* Whether plain char has a sign in the probed code. In perf-bpf itself it always has. */
bool arch__char_is_signed(void);
/* The register for an integer result of one word. */
unsigned int arch__return_reg(void);
/* Whether REG is one of those for integer arguments. */
bool arch__is_argument_reg(unsigned int reg);
/* Go has its own convention. The register for its integer word INDEX, from 0; or NO_REG. */
int arch__go_arg_reg(unsigned int index);
/* The register that points to the running goroutine, from Go 1.17. */
unsigned int arch__go_goroutine_reg(void);
/* The register for argument INDEX of a system call, from 0; or NO_REG. */
int arch__syscall_arg_reg(unsigned int index);
/* One of the callee-saved registers, from 0; NO_REG after the last. */
int arch__preserved_reg(unsigned int index);
/* How far above the stack pointer, at a function's entry, the arguments on the stack start. */
unsigned int arch__entry_cfa_offset(void);

/* The shape of SIZE bytes that are known to hold no floating-point value. */
struct abi_shape abi_shape__of_integers(u64 size);
/* Whether it has a scalar of more than a word, which is aligned to its size. */
bool abi_shape__has_wide_field(const struct abi_shape *shape);
void abi_shape__release(struct abi_shape *shape);

/* A location in the one register REG. */
struct abi_location abi_location__of_reg(int reg);
/* The register for integer arguments that holds the whole value, if there is one; else NO_REG. */
int abi_location__integer_reg(const struct abi_location *location);
/* The register that a result with `only_at_entry` has; NO_REG if no result is of that kind. */
int abi__result_address_reg(void);
/* Where argument INDEX is, from 0, if the result and each argument are one integer word. */
struct abi_location abi__locate_word(unsigned int index);

#endif
