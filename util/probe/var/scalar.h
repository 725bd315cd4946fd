/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_SCALAR_H
#define PERF_BPF_PROBE_VAR_SCALAR_H

/* The type of the field that holds a value of a DWARF type. */

#include "dwarf/type.h"
#include "probe/fetch/fetch.h"

/* False unless it is a number, an address, or a struct of the size of one. */
bool type__as_scalar(struct type *type, struct value_type *scalar);

#endif
