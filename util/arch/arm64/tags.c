// SPDX-License-Identifier: GPL-2.0-only
/* Linux has the top byte of every user address ignored. HWASan and MTE allocators put tags there.
 */
#include "arch/tags.h"

#define TIF_TAGGED_ADDR 26

unsigned int arch__pointer_tag_bits(void)
{
	return 8;
}

u32 arch__tagged_task_flag(void)
{
	return 1U << TIF_TAGGED_ADDR;
}
