/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_DEMANGLE_H
#define PERF_BPF_SYMBOL_DEMANGLE_H

/* C++ and Rust symbols as their source spells them. */

#include "base/compiler.h"

/* "ns::f", or "ns::f(int)" WITH_PARAMS. NULL if NAME is not mangled; the caller frees the result.
 */
char *demangle(const char *name, bool with_params);

#endif
