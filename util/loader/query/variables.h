/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_QUERY_VARIABLES_H
#define PERF_BPF_LOADER_QUERY_VARIABLES_H

/* A query may name variables that its probe's definition does not list. This adds them. */

#include "loader/query/query.h"
#include "probe/definition.h"

/* PROBE is the event that DEFINITION gives so far. */
struct error *query__add_variables(const struct query *query, const struct probe_event *probe,
				   struct probe_definition *definition);

#endif
