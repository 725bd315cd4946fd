// SPDX-License-Identifier: GPL-2.0-only
#include "arch/abi.h"

struct abi_shape abi_shape__of_integers(u64 size)
{
	struct abi_shape shape = { .size = size, .is_aggregate = size > sizeof(u64) };

	if (size)
		array__add(&shape.fields, { .kind = ABI_BITS, .nr_bits = 8 * size });
	return shape;
}

bool abi_shape__has_wide_field(const struct abi_shape *shape)
{
	array__for_each(field, &shape->fields) {
		if (field->kind != ABI_BITS && field->nr_bits > 64)
			return true;
	}
	return false;
}

void abi_shape__release(struct abi_shape *shape)
{
	array__release(&shape->fields);
}

struct abi_location abi_location__of_reg(int reg)
{
	return (struct abi_location){
		.kind = ABI_IN_REGS, .regs = { reg }, .nr_regs = 1, .piece_size = sizeof(u64)
	};
}

int abi_location__integer_reg(const struct abi_location *location)
{
	if (location->kind != ABI_IN_REGS || location->by_address || location->nr_regs != 1 ||
	    !arch__is_argument_reg(location->regs[0]))
		return NO_REG;
	return location->regs[0];
}

int abi__result_address_reg(void)
{
	struct abi_shape large = { .size = ABI_MAX_SPLIT_SIZE + 1, .is_aggregate = true };
	struct abi_location location = arch__locate_result(&large);

	return location.only_at_entry ? location.regs[0] : NO_REG;
}

struct abi_location abi__locate_word(unsigned int index)
{
	__cleanup(abi_shape__release) struct abi_shape word = abi_shape__of_integers(sizeof(u64));
	struct abi_cursor cursor = arch__begin_args(&word);

	for (unsigned int i = 0; i < index; i++)
		arch__assign_arg(&cursor, &word);
	return arch__assign_arg(&cursor, &word);
}
