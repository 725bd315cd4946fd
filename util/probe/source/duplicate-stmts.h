/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_DUPLICATE_STMTS_H
#define PERF_BPF_PROBE_SOURCE_DUPLICATE_STMTS_H

/* Tells gcc's markers from their echoes. */

#include "probe/code/body.h"

/* MARKERS are rows of one place of the source. Removes those that only repeat another. */
void duplicate_stmts__drop(struct body *body, struct line_rows *stmts, bool are_calls);

#endif
