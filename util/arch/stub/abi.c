// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each argument takes one word, in eight registers and then on the stack. A larger one is passed by
 * address. The address for a larger result has a register of its own, which is not kept.
 */
#include "arch/abi.h"

#define NR_ARG_REGS 8
#define RESULT_ADDRESS_REG 8
#define FIRST_PRESERVED_REG 19
#define NR_PRESERVED_REGS 11

struct abi_location arch__locate_result(const struct abi_shape *result)
{
	bool is_large = result->size > sizeof(u64);
	struct abi_location location = abi_location__of_reg(is_large ? RESULT_ADDRESS_REG : 0);

	location.by_address = location.only_at_entry = is_large;
	return location;
}

struct abi_cursor arch__begin_args(const struct abi_shape *result __maybe_unused)
{
	return (struct abi_cursor){ 0 };
}

struct abi_location arch__assign_arg(struct abi_cursor *cursor, const struct abi_shape *shape)
{
	struct abi_location location = { .kind = ABI_ON_STACK, .stack_offset = cursor->stack_size };

	if (cursor->nr_integer_regs < NR_ARG_REGS)
		location = abi_location__of_reg((int)cursor->nr_integer_regs++);
	else
		cursor->stack_size += sizeof(u64);
	location.by_address = shape->is_pinned || shape->size > sizeof(u64);
	return location;
}

bool arch__char_is_signed(void)
{
	return false;
}

unsigned int arch__return_reg(void)
{
	return 0;
}

bool arch__is_argument_reg(unsigned int reg)
{
	return reg < NR_ARG_REGS;
}

int arch__go_arg_reg(unsigned int index)
{
	return index < NR_ARG_REGS ? (int)index : NO_REG;
}

unsigned int arch__go_goroutine_reg(void)
{
	return FIRST_PRESERVED_REG;
}

int arch__syscall_arg_reg(unsigned int index)
{
	return arch__go_arg_reg(index);
}

int arch__preserved_reg(unsigned int index)
{
	return index < NR_PRESERVED_REGS ? FIRST_PRESERVED_REG + (int)index : NO_REG;
}

unsigned int arch__entry_cfa_offset(void)
{
	return 0;
}
