/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_ARG_LIST_H
#define PERF_BPF_PROBE_EXPR_ARG_LIST_H

/*
 * A definition's arguments before they are compiled: $params and $vars are spelt out, each has the
 * name of its field, and the names in its expression are bound.
 */

#include "probe/expr/names.h"
#include "probe/syntax/spec.h"

/* Whether any argument is found through the source's names or types. */
bool probe_spec__needs_variables(const struct probe_spec *spec);

/*
 * Appends SPEC's arguments to LIST, the hidden ones last, and to SCOPE's fields those that it
 * lists. For a return probe, SCOPE's sites are the entries.
 */
struct error *arg_list__make(struct arg_specs *list, const struct probe_spec *spec,
			     struct name_scope *scope);
/* Whether it is a return probe's, and needs something from the call's entry. */
bool arg_list__needs_entry(const struct arg_specs *list, const struct name_scope *scope);

#endif
