/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LIST_FIELDS_H
#define PERF_BPF_LIST_FIELDS_H

/* What can be read at a listed place: a tracepoint's fields, or the arguments of a call or marker.
 */

#include "probe/binary/binary-set.h"
#include "probe/list/listing.h"
#include "probe/var/variables.h"

/* Appends nothing for an event, or if neither DWARF nor BTF describes the function. */
struct error *listed__read_fields(const struct listed *item, struct binary_set *binaries,
				  struct source_variables *fields);

#endif
