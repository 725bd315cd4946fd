/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_INLINES_H
#define PERF_BPF_DWARF_INLINES_H

/* The inlined calls that an address lies in, by DWARF. */

#include "base/text.h"
#include "symbol/dso.h"

/* Opened for one file, which must outlive it. */
struct inlines;

/* NULL if there is no DWARF. */
struct inlines *inlines__open(struct dso *dso);
void inlines__delete(struct inlines *inlines);
/* Appends the functions that were inlined at ELF_VADDR, outermost first. They may be mangled. */
void inlines__find(struct inlines *inlines, u64 elf_vaddr, struct strlist *names);

#endif
