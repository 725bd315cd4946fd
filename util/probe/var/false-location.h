/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_FALSE_LOCATION_H
#define PERF_BPF_PROBE_VAR_FALSE_LOCATION_H

/*
 * At the start of a call, LLVM's list for a parameter may name a place that holds something else.
 * The code around the site shows the usual cases.
 */

#include "probe/var/location.h"

/* Why LOCATION, which is that of PARAMETER at a start, cannot be trusted; or NULL. */
const char *false_location__explain(struct location *location, Dwarf_Die *parameter);

#endif
