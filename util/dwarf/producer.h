/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DWARF_PRODUCER_H
#define PERF_BPF_DWARF_PRODUCER_H

/* What the DIE of a function shows about the compiler that produced it. */

#include "dwarf/die.h"

/* Whether the function was compiled with optimisation. */
bool producer__optimized(Dwarf_Die *function);
/*
 * The frame base tells: it is the CFA for gcc and Go, and a register for LLVM, whose locations do
 * not hold in the prologue.
 */
bool producer__is_llvm(Dwarf_Die *function);
bool producer__is_optimizing_llvm(Dwarf_Die *function);

/* The expression of FUNCTION's frame base at PC, with its length in *NR; or NULL. */
const Dwarf_Op *producer__frame_base(Dwarf_Die *function, u64 pc, size_t *nr);

/* Whether the frame base is the CFA plus a constant. BASE may be NULL. */
bool producer__is_cfa_plus_constant(const Dwarf_Op *base, size_t nr);

#endif
