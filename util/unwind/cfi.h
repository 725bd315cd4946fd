/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_CFI_H
#define PERF_BPF_UNWIND_CFI_H

/* DWARF call frame information, reduced to the rules of bpf_skel/unwind-table.h. */

#include <libelf.h>

#include "base/array.h"
#include "bpf_skel/unwind-table.h"

struct cfi_section {
	Elf_Data *data;
	u64 elf_vaddr;
	bool is_eh_frame;
	ARRAY(struct cfi_cie) cies;
};

/* One FDE. */
struct cfi_function {
	u64 start, end; /* ELF addresses */
	const u8 *program, *program_end;
	const struct cfi_section *section;
	size_t cie;
};

DEFINE_ARRAY(cfi_functions, struct cfi_function);

/* Appends the section's functions, leaving out any that is malformed. */
void cfi_section__list(struct cfi_section *section, struct cfi_functions *functions);
void cfi_section__release(struct cfi_section *section);

/* RULE holds from ELF_VADDR to the next call, or to the function's end. */
typedef void cfi_row_fn(u64 elf_vaddr, struct unwind_rule rule, void *arg);

void cfi_function__for_each_row(const struct cfi_function *function, cfi_row_fn *fn, void *arg);

#endif
