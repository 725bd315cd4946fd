/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SOURCE_STRUCTOR_VARIANTS_H
#define PERF_BPF_PROBE_SOURCE_STRUCTOR_VARIANTS_H

/*
 * A C++ constructor or destructor is compiled into several functions of one name, told apart by a
 * digit in their symbols: D0 destroys and frees, C1 and D1 take the whole object, and C2 and D2 one
 * that is a base of another. A lower one may pass the work to a higher one, and probing both would
 * count one call twice.
 */

#include "dwarf/debuginfo.h"

/* Whether the symbol OTHER is a higher variant of the symbol NAME. */
bool structor_variant__is_higher(const char *name, const char *other);
/* Whether another variant counts the calls that INSTANCE runs for. */
bool structor_variant__is_spare(struct debuginfo *info, struct instance *instance);

#endif
