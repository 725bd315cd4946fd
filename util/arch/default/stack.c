// SPDX-License-Identifier: GPL-2.0-only
/* No warning is given for a stack slot that may not have been stored yet. */
#include "arch/stack.h"

bool arch__knows_stack_use(void)
{
	return false;
}

bool arch__stack_use(const u8 *code __maybe_unused, size_t size __maybe_unused,
		     bool has_frame_pointer __maybe_unused, struct stack_use *use __maybe_unused)
{
	return false;
}
