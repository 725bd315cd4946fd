/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_VERSIONS_H
#define PERF_BPF_PROBE_BINARY_VERSIONS_H

/* A definition is resolved in each version of its file, and the results become one event. */

#include "probe/binary/binary.h"
#include "probe/model/probe-event.h"

/*
 * Moves the sites of OTHER, the same definition in BINARY, into EVENT. An argument that OTHER
 * lacks, or has with another type, is missing at those sites. Warns of whatever is left out.
 * FAILURE, if not NULL, says why OTHER has no arguments, or is NULL.
 */
void versions__merge(struct probe_event *event, struct probe_event *other,
		     const struct binary *binary, const struct error *failure);
/* The same for other items of a list, in another file. OTHER is not NULL, and is never left out. */
struct error *versions__merge_file(struct probe_event *event, struct probe_event *other,
				   const struct binary *binary, const struct error *failure);

#endif
