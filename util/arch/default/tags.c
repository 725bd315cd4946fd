// SPDX-License-Identifier: GPL-2.0-only
/* Pointers have no tags. */
#include "arch/tags.h"

unsigned int arch__pointer_tag_bits(void)
{
	return 0;
}

u32 arch__tagged_task_flag(void)
{
	return 0;
}
