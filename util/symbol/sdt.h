/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_SDT_H
#define PERF_BPF_SYMBOL_SDT_H

/* USDT markers, from .note.stapsdt. */

#include "symbol/elf-file.h"

/* The strings point into the file. */
struct sdt_note {
	u64 addr, semaphore_addr; /* link-time; the second may be 0 */
	const char *provider, *name;
	const char *args; /* "-4@%edi 8@16(%rsp)" */
};

DEFINE_ARRAY(sdt_notes, struct sdt_note);

/* Appends one note for each site. */
struct error *sdt_notes__read(const struct elf_file *file, struct sdt_notes *notes);

#endif
