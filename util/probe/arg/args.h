/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_ARG_ARGS_H
#define PERF_BPF_PROBE_ARG_ARGS_H

/* A definition's arguments over all of its sites: their names, their types and their fetches. */

#include "probe/site/binary-site.h"

/* Whether any argument is found through the source's names or types. */
bool probe_args__need_variables(const struct probe_spec *spec);
/* Whether it is a return probe that needs a value from the call's entry. SITES are the entries. */
bool probe_args__need_entry(struct binary *binary, const struct probe_spec *spec,
			    const struct binary_sites *sites);
/* EVENT has one site for each of SITES, in order; its entry, if any, one for each of ENTRIES. */
struct error *probe_args__resolve(struct binary *binary, const struct probe_spec *spec,
				  const struct binary_sites *sites,
				  const struct binary_sites *entries, struct probe_event *event);

#endif
