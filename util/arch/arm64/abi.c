// SPDX-License-Identifier: GPL-2.0-only
/*
 * The AAPCS64 convention. A float, a short vector, or a struct of up to four of one of those takes
 * a vector register for each. Any other value of up to 16 bytes takes one or two integer registers,
 * even if it holds floats. A larger one is copied, and passed by its address. Once an argument has
 * gone on the stack, so do all later ones of its class.
 *
 * A result is where it would be as the first argument. If that is by address, the caller gives the
 * address in x8, and the function need not keep it.
 */
#include "arch/abi.h"

#include "arch/arm64/dwarf-regs.h"

#define WORD 8U
#define NR_ARG_REGS 8U /* of each class */
#define MAX_HOMOGENEOUS 4U
#define NR_GO_ARG_REGS 16U
#define GO_GOROUTINE_REG 28
#define NR_SYSCALL_ARGS 6U
#define FIRST_PRESERVED_REG 19

struct aapcs_class {
	enum {
		CLASS_INTEGER,
		CLASS_VECTOR,
		CLASS_BY_ADDRESS,
		CLASS_UNKNOWN,
	} kind;
	u32 nr_regs, piece_size;
	bool is_quad_aligned; /* to 16 bytes */
};

static bool is_for_vector_reg(const struct abi_field *field)
{
	if (field->kind == ABI_VECTOR)
		return field->nr_bits == 64 || field->nr_bits == 128;
	return field->kind == ABI_FLOAT && field->nr_bits >= 16;
}

/*
 * False unless SHAPE is made of one such type alone, with no padding. The members of a union
 * overlap, so it is the places that are counted.
 */
static bool classify_homogeneous(const struct abi_shape *shape, struct aapcs_class *class)
{
	const struct abi_field *first = shape->fields.v;
	u32 filled = 0;
	u64 size;

	if (!shape->fields.nr || !is_for_vector_reg(first))
		return false;
	size = first->nr_bits / 8;
	if (shape->size % size || shape->size / size > MAX_HOMOGENEOUS)
		return false;
	array__for_each(field, &shape->fields) {
		if (field->kind == ABI_TRUNCATED) {
			*class = (struct aapcs_class){ .kind = CLASS_UNKNOWN };
			return true;
		}
		if (field->kind != first->kind || field->nr_bits != first->nr_bits ||
		    field->first_bit / 8 >= shape->size)
			return false;
		filled |= 1U << (field->first_bit / 8 / size);
	}
	*class = (struct aapcs_class){ CLASS_VECTOR, shape->size / size, size,
				       size > WORD || shape->member_alignment > WORD };
	return filled == (1U << class->nr_regs) - 1;
}

static struct aapcs_class classify(const struct abi_shape *shape)
{
	struct aapcs_class class;

	if (shape->is_pinned)
		return (struct aapcs_class){ .kind = CLASS_BY_ADDRESS };
	if (classify_homogeneous(shape, &class))
		return class;
	/* Compilers disagree on a smaller vector, and a larger one may be in an SVE register. */
	if (!shape->is_aggregate && shape->fields.nr && shape->fields.v->kind == ABI_VECTOR)
		return (struct aapcs_class){ .kind = CLASS_UNKNOWN };
	if (shape->size > 2 * WORD)
		return (struct aapcs_class){ .kind = CLASS_BY_ADDRESS };
	return (struct aapcs_class){ CLASS_INTEGER, DIV_ROUND_UP(shape->size, WORD), WORD,
				     abi_shape__has_wide_field(shape) ||
					     shape->member_alignment > WORD };
}

static struct abi_location in_regs(const struct aapcs_class *class, u32 first)
{
	struct abi_location location = { .kind = ABI_IN_REGS,
					 .nr_regs = class->nr_regs,
					 .piece_size = class->piece_size };

	for (u32 i = 0; i < class->nr_regs; i++)
		location.regs[i] = (int)(first + i) + (class->kind == CLASS_VECTOR ? ARM64_V0 : 0);
	return location;
}

struct abi_location arch__locate_result(const struct abi_shape *result)
{
	struct abi_location location = abi_location__of_reg(ARM64_X8);
	struct aapcs_class class = classify(result);

	if (class.kind == CLASS_UNKNOWN)
		return (struct abi_location){ .kind = ABI_UNKNOWN };
	if (class.kind != CLASS_BY_ADDRESS)
		return class.nr_regs ? in_regs(&class, 0) : abi_location__of_reg(ARM64_X0);
	location.by_address = location.only_at_entry = true;
	return location;
}

struct abi_cursor arch__begin_args(const struct abi_shape *result __maybe_unused)
{
	return (struct abi_cursor){ 0 };
}

/*
 * Only an attribute leaves the second word of a struct empty. It counts if it is a member's, and
 * not if it is the struct's own. Only DWARF says which, and not always.
 */
static bool has_unknown_alignment(const struct abi_shape *shape)
{
	array__for_each(field, &shape->fields) {
		if (field->first_bit + field->nr_bits > 64)
			return false;
	}
	return shape->size == 2 * WORD && !shape->member_alignment;
}

static struct abi_location assign(struct abi_cursor *cursor, const struct aapcs_class *class,
				  u64 size)
{
	u32 *nr_taken =
		class->kind == CLASS_VECTOR ? &cursor->nr_vector_regs : &cursor->nr_integer_regs;
	s64 start = round_up(cursor->stack_size, (s64)(class->is_quad_aligned ? 2 * WORD : WORD));

	if (class->kind == CLASS_INTEGER && class->is_quad_aligned)
		*nr_taken = round_up(*nr_taken, 2U);
	if (*nr_taken + class->nr_regs <= NR_ARG_REGS) {
		*nr_taken += class->nr_regs;
		return in_regs(class, *nr_taken - class->nr_regs);
	}
	*nr_taken = NR_ARG_REGS;
	cursor->stack_size = start + (s64)round_up(size, WORD);
	return (struct abi_location){ .kind = ABI_ON_STACK, .stack_offset = start };
}

struct abi_location arch__assign_arg(struct abi_cursor *cursor, const struct abi_shape *shape)
{
	static const struct aapcs_class pointer = { CLASS_INTEGER, 1, WORD, false };
	struct aapcs_class class = classify(shape);
	bool is_at_even_word = cursor->nr_integer_regs + 2 <= NR_ARG_REGS ?
				       cursor->nr_integer_regs % 2 == 0 :
				       cursor->stack_size / WORD % 2 == 0;
	struct abi_location location;

	cursor->is_lost |= class.kind == CLASS_UNKNOWN;
	cursor->is_lost |=
		class.kind == CLASS_INTEGER && !is_at_even_word && has_unknown_alignment(shape);
	if (cursor->is_lost)
		return (struct abi_location){ .kind = ABI_UNKNOWN };
	if (class.kind != CLASS_BY_ADDRESS)
		return assign(cursor, &class, shape->size);
	location = assign(cursor, &pointer, WORD);
	location.by_address = true;
	return location;
}

bool arch__char_is_signed(void)
{
	return false;
}

unsigned int arch__return_reg(void)
{
	return ARM64_X0;
}

bool arch__is_argument_reg(unsigned int reg)
{
	return reg < NR_ARG_REGS;
}

int arch__go_arg_reg(unsigned int index)
{
	return index < NR_GO_ARG_REGS ? (int)index : NO_REG;
}

unsigned int arch__go_goroutine_reg(void)
{
	return GO_GOROUTINE_REG;
}

int arch__syscall_arg_reg(unsigned int index)
{
	return index < NR_SYSCALL_ARGS ? (int)index : NO_REG;
}

int arch__preserved_reg(unsigned int index)
{
	return index <= ARM64_FP - FIRST_PRESERVED_REG ? FIRST_PRESERVED_REG + (int)index : NO_REG;
}

unsigned int arch__entry_cfa_offset(void)
{
	return 0;
}
