// SPDX-License-Identifier: GPL-2.0-only
#include "arch/reloc.h"

#include <elf.h>

enum reloc_kind arch__reloc_kind(u32 type)
{
	switch (type) {
	case R_AARCH64_ABS32:
		return RELOC_ABS32;
	case R_AARCH64_ABS64:
		return RELOC_ABS64;
	case R_AARCH64_RELATIVE:
		return RELOC_RELATIVE;
	case R_AARCH64_GLOB_DAT:
		return RELOC_GLOB_DAT;
	case R_AARCH64_JUMP_SLOT:
		return RELOC_JUMP_SLOT;
	default:
		return RELOC_OTHER;
	}
}
