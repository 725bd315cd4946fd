/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_KERNEL_SYMBOLS_H
#define PERF_BPF_MACHINE_KERNEL_SYMBOLS_H

/* The running kernel's functions by address. Those of modules and BPF programs come and go. */

#include <pthread.h>

#include "symbol/symtab.h"

/* A zeroed one has not been read. */
struct kernel_symbols {
	struct kallsyms kallsyms;
	struct symtab symtab;
	u64 text_start, text_end; /* of the kernel's own code; 0 if addresses are hidden */
	u64 read_ms;

	pthread_t reader;
	bool is_reading, is_read, is_checked;
	bool is_old; /* it was read before the last kernel_symbols__expire() */
};

void kernel_symbols__release(struct kernel_symbols *kernel);
/* Listing the symbols takes a tenth of a second, so this starts it in the background. */
void kernel_symbols__prefetch(struct kernel_symbols *kernel);
/* The next address outside the kernel's own code makes kernel_symbols__find() read them again. */
void kernel_symbols__expire(struct kernel_symbols *kernel);

/* These two return NULL if there is none. The first warns if the kernel hides its addresses. */
const struct symbol *kernel_symbols__find(struct kernel_symbols *kernel, u64 addr);
/* An address without a symbol makes it read them again, at most every ten seconds. */
const struct symbol *kernel_symbols__find_live(struct kernel_symbols *kernel, u64 addr);

#endif
