/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_RELOC_H
#define PERF_BPF_ARCH_RELOC_H

/* The kinds of ELF relocation that matter to a reader of symbols and DWARF. */

#include "base/compiler.h"

enum reloc_kind {
	RELOC_OTHER,
	RELOC_ABS32,     /* the address of a symbol, in 4 bytes */
	RELOC_ABS64,     /* the same in 8 bytes */
	RELOC_RELATIVE,  /* the load address plus the addend */
	RELOC_GLOB_DAT,  /* a GOT slot, for the definition that the dynamic linker has chosen */
	RELOC_JUMP_SLOT, /* the same for a PLT entry, which may be bound lazily */
};

/* TYPE is ELF64_R_TYPE() of a relocation's r_info. */
enum reloc_kind arch__reloc_kind(u32 type);

#endif
