/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_DEMANGLE_H
#define PERF_BPF_SYMBOL_DEMANGLE_H

/* C++ and Rust symbols as their source spells them. */

#include "base/compiler.h"

/*
 * Returns "ns::f", or "ns::f(int)" WITH_PARAMS, which the caller frees. Returns NULL if NAME is not
 * mangled, or is past the limits.
 */
char *demangle(const char *name, bool with_params);

#endif
