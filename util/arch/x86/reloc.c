// SPDX-License-Identifier: GPL-2.0-only
#include "arch/reloc.h"

#include <elf.h>

enum reloc_kind arch__reloc_kind(u32 type)
{
	switch (type) {
	case R_X86_64_32:
	case R_X86_64_32S:
		return RELOC_ABS32;
	case R_X86_64_64:
		return RELOC_ABS64;
	case R_X86_64_RELATIVE:
		return RELOC_RELATIVE;
	case R_X86_64_GLOB_DAT:
		return RELOC_GLOB_DAT;
	case R_X86_64_JUMP_SLOT:
		return RELOC_JUMP_SLOT;
	default:
		return RELOC_OTHER;
	}
}
