/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_CALLER_H
#define PERF_BPF_PROBE_EXPR_CALLER_H

/* $caller: the address that the probed function is going to return to. */

#include "probe/expr/compiler.h"

/* Appends it to FETCH, or makes that missing. */
struct error *expr_site__fetch_caller(const struct expr_site *at, struct fetch *fetch);

#endif
