/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_ERRNO_VALUE_H
#define PERF_BPF_PROBE_EXPR_ERRNO_VALUE_H

/* $errno: the C library's variable, of the thread that makes the hit. */

#include "probe/expr/compiler.h"

/* AT is in a user file. */
struct error *expr_site__fetch_errno(const struct expr_site *at, struct fetch *fetch);

#endif
