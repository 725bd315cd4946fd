/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_PASSING_H
#define PERF_BPF_PROBE_DWARF_PASSING_H

/* How the calling convention of C and C++ passes and returns a type. */

#include "probe/dwarf-type.h"

/* Whether all of it goes in integer registers, if it goes in registers. */
bool type__holds_only_integers(struct type *type);
/* The caller then passes the address for it, before the first argument. */
bool type__is_returned_in_memory(struct type *type);

#endif
