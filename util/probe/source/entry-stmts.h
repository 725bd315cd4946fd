/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_ENTRY_STMTS_H
#define PERF_BPF_PROBE_SOURCE_ENTRY_STMTS_H

/* The rows of the line table with which gcc marks where an inlined call starts. */

#include "probe/code/body.h"

/*
 * Appends to STMTS those of the instance DIE, which has an entry view. Returns those of all the
 * instances of its function in BODY, by address; they last until it is asked about another
 * function.
 */
const struct line_rows *entry_stmts__find(struct body *body, Dwarf_Die *die,
					  struct line_rows *stmts);

#endif
