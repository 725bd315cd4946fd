// SPDX-License-Identifier: GPL-2.0-only
/*
 * The System V convention. A value of up to 16 bytes is cut into words of 8. A word with any
 * integer in it takes an integer register, and one with only floats a vector register. If the
 * registers do not suffice for all of its words, an argument goes on the stack whole, and later
 * arguments may still take those that are left. Larger values, and those with a misaligned field,
 * are passed on the stack and returned in memory that the caller provides.
 */
#include "arch/abi.h"

#include "arch/x86/dwarf-regs.h"

#define WORD 8U
#define MAX_WORDS 2U
#define NR_VECTOR_ARG_REGS 8U

static const int arg_regs[] = { X86_DI, X86_SI, X86_DX, X86_CX, X86_R8, X86_R9 };

struct sysv_class {
	enum {
		CLASS_REGISTERS,
		CLASS_MEMORY,
		CLASS_UNKNOWN, /* a vector or a long double, or compilers disagree */
	} kind;
	u32 nr_words;
	bool has_integer[MAX_WORDS], has_float[MAX_WORDS];
};

static void classify_field(const struct abi_field *field, struct sysv_class *class)
{
	bool *words = field->kind == ABI_FLOAT ? class->has_float : class->has_integer;

	if (field->kind == ABI_VECTOR || field->kind == ABI_TRUNCATED ||
	    (field->kind == ABI_FLOAT && field->nr_bits > 64)) {
		class->kind = CLASS_UNKNOWN;
	} else if (field->kind != ABI_BITS && field->nr_bits && field->first_bit % field->nr_bits) {
		/* In an array, gcc looks at the alignment of the first element alone. */
		class->kind = field->is_repeat ? CLASS_UNKNOWN : CLASS_MEMORY;
	} else {
		words[0] |= field->first_bit < 64;
		words[1] |= field->first_bit + field->nr_bits > 64;
	}
}

static struct sysv_class classify(const struct abi_shape *shape)
{
	bool is_large = shape->size > MAX_WORDS * WORD;
	struct sysv_class class = { .kind = CLASS_REGISTERS };

	if (shape->is_pinned || (shape->is_aggregate && is_large))
		return (struct sysv_class){ .kind = CLASS_MEMORY };
	array__for_each(field, &shape->fields) {
		classify_field(field, &class);
		if (class.kind != CLASS_REGISTERS)
			return class;
	}
	if (is_large)
		class.kind = CLASS_MEMORY;
	else
		class.nr_words = DIV_ROUND_UP(shape->size, WORD);
	return class;
}

struct abi_location arch__locate_result(const struct abi_shape *result)
{
	struct abi_location location = abi_location__of_reg(X86_AX);
	struct sysv_class class = classify(result);
	int nr_integers = 0, nr_vectors = 0;

	if (class.kind == CLASS_UNKNOWN)
		return (struct abi_location){ .kind = ABI_UNKNOWN };
	/* The function hands back the address that it was given. */
	if (class.kind == CLASS_MEMORY) {
		location.by_address = true;
		return location;
	}
	location.nr_regs = max(class.nr_words, 1U);
	for (u32 i = 0; i < location.nr_regs; i++) {
		if (class.has_integer[i])
			location.regs[i] = nr_integers++ ? X86_DX : X86_AX;
		else
			location.regs[i] = X86_XMM0 + nr_vectors++;
	}
	return location;
}

struct abi_cursor arch__begin_args(const struct abi_shape *result)
{
	struct sysv_class class = classify(result);

	return (struct abi_cursor){
		.nr_integer_regs = class.kind == CLASS_MEMORY,
		.is_lost = class.kind == CLASS_UNKNOWN && result->is_aggregate,
	};
}

/* False, with CURSOR unchanged, if the registers that are left do not suffice. */
static bool take_regs(struct abi_cursor *cursor, const struct sysv_class *class,
		      struct abi_location *location)
{
	struct abi_cursor next = *cursor;

	*location = (struct abi_location){ .kind = ABI_IN_REGS,
					   .nr_regs = class->nr_words,
					   .piece_size = WORD };
	for (u32 i = 0; i < class->nr_words; i++) {
		if (class->has_integer[i]) {
			if (next.nr_integer_regs == ARRAY_SIZE(arg_regs))
				return false;
			location->regs[i] = arg_regs[next.nr_integer_regs++];
		} else if (class->has_float[i]) {
			if (next.nr_vector_regs == NR_VECTOR_ARG_REGS)
				return false;
			location->regs[i] = X86_XMM0 + (int)next.nr_vector_regs++;
		} else {
			location->regs[i] = NO_REG;
		}
	}
	*cursor = next;
	return true;
}

static struct abi_location take_stack(struct abi_cursor *cursor, u64 size, s64 alignment)
{
	s64 start = round_up(cursor->stack_size, alignment);

	cursor->stack_size = start + (s64)round_up(size, WORD);
	return (struct abi_location){ .kind = ABI_ON_STACK,
				      .stack_offset = arch__entry_cfa_offset() + start };
}

struct abi_location arch__assign_arg(struct abi_cursor *cursor, const struct abi_shape *shape)
{
	static const struct sysv_class pointer = { .nr_words = 1, .has_integer = { true } };
	struct sysv_class class = classify(shape);
	struct abi_location location;

	cursor->is_lost |= class.kind == CLASS_UNKNOWN;
	if (cursor->is_lost)
		return (struct abi_location){ .kind = ABI_UNKNOWN };
	if (shape->is_pinned) {
		if (!take_regs(cursor, &pointer, &location))
			location = take_stack(cursor, WORD, WORD);
		location.by_address = true;
	} else if (class.kind == CLASS_MEMORY || !take_regs(cursor, &class, &location)) {
		location = take_stack(cursor, shape->size,
				      abi_shape__has_wide_field(shape) ? 2 * WORD : WORD);
	}
	return location;
}

bool arch__char_is_signed(void)
{
	return true;
}

unsigned int arch__return_reg(void)
{
	return X86_AX;
}

bool arch__is_argument_reg(unsigned int reg)
{
	for (size_t i = 0; i < ARRAY_SIZE(arg_regs); i++) {
		if (arg_regs[i] == (int)reg)
			return true;
	}
	return false;
}

int arch__go_arg_reg(unsigned int index)
{
	static const int regs[] = { X86_AX, X86_BX, X86_CX,  X86_DI, X86_SI,
				    X86_R8, X86_R9, X86_R10, X86_R11 };

	return index < ARRAY_SIZE(regs) ? regs[index] : NO_REG;
}

unsigned int arch__go_goroutine_reg(void)
{
	return X86_R14;
}

int arch__syscall_arg_reg(unsigned int index)
{
	static const int regs[] = { X86_DI, X86_SI, X86_DX, X86_R10, X86_R8, X86_R9 };

	return index < ARRAY_SIZE(regs) ? regs[index] : NO_REG;
}

int arch__preserved_reg(unsigned int index)
{
	static const int regs[] = { X86_BX, X86_BP, X86_R12, X86_R13, X86_R14, X86_R15 };

	return index < ARRAY_SIZE(regs) ? regs[index] : NO_REG;
}

unsigned int arch__entry_cfa_offset(void)
{
	return WORD; /* the return address */
}
