/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_SYMBOL_NAME_H
#define PERF_BPF_SYMBOL_SYMBOL_NAME_H

/* The suffixes that compilers give to the symbols of functions that they clone or split. */

#include "base/compiler.h"

enum clone_kind {
	CLONE_NONE,    /* the function itself, perhaps renamed by LTO */
	CLONE_CHANGED, /* a clone that may take other arguments: .constprop, .isra */
	CLONE_PART,    /* the rest of a function whose start may be inlined */
	CLONE_COLD,    /* not an entry at all */
};

/* What a compiler's suffixes say of NAME. *BASE_LEN, if not NULL, is its length without them. */
enum clone_kind symbol_name__clone_kind(const char *name, size_t *base_len);
/* The name as the source has it: demangled, and without suffixes. The caller frees it. */
char *symbol_name__source(const char *name, bool with_params);

/* NAME without its suffixes. The caller frees it. */
char *symbol_name__base(const char *name);

#endif
