/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DWARF_COUNTER_H
#define PERF_BPF_PROBE_DWARF_COUNTER_H

/* Finds loops that were unrolled whole, by what is left of their counters. */

#include "probe/dwarf-body.h"

/* Whether MEMBERS, the instructions of SCOPE's line or call, are several turns of such a loop. */
bool body__has_unrolled_turns(struct body *body, const struct site_scope *scope,
			      const bool *members);

#endif
