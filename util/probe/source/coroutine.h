/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_COROUTINE_H
#define PERF_BPF_PROBE_SOURCE_COROUTINE_H

#include "dwarf/debuginfo.h"

/* Whether SYMBOL has the suffix of a function that resumes or destroys a C++ coroutine. */
bool coroutine__is_resumption_symbol(const char *symbol);
/*
 * Whether INSTANCE is such a function. It has the coroutine's name, but the source does not call
 * it.
 */
bool coroutine__is_resumption(struct debuginfo *info, struct instance *instance);

#endif
