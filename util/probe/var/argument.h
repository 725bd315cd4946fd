/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_ARGUMENT_H
#define PERF_BPF_PROBE_VAR_ARGUMENT_H

/* Tells the value that a parameter was passed from what the function has since made of it. */

#include "probe/code/source-site.h"
#include "probe/var/location.h"

/*
 * Like location__init(). For a parameter at the start of a call, it corrects or gives up a location
 * that may be that of a later value, and looks in the argument's register if DWARF has no location.
 */
void location__init_argument(struct location *location, struct site_frame *frame,
			     Dwarf_Die *variable);

/* Whether the function that starts at SITE is seen to take its arguments in other registers. */
bool argument__breaks_convention(struct debuginfo *info, const struct source_site *site);

#endif
