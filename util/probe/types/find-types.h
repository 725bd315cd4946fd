/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_TYPES_FIND_TYPES_H
#define PERF_BPF_PROBE_TYPES_FIND_TYPES_H

/* For listings; probe/probe-event.h has the rest. */

#include "base/near.h"
#include "probe/binary/binary.h"

/* Offers the name of every type that BINARY's DWARF defines. */
void binary__offer_types(struct binary *binary, struct near_names *near);

#endif
