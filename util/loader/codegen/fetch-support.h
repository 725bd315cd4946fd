/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_CODEGEN_FETCH_SUPPORT_H
#define PERF_BPF_LOADER_CODEGEN_FETCH_SUPPORT_H

/* Getting ready for the code of an event's fetches. */

#include "event/sampling.h"
#include "loader/codegen/fetch-env.h"

/* Adds to SUPPORT what they need. Fails if this kernel or that clock cannot give some value. */
struct error *fetch_support__add(struct fetch_support *support, const struct probe_event *event,
				 const struct sampling *sampling, u32 nr_cpus);

#endif
