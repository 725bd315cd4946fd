/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_HOOK_TABLES_H
#define PERF_BPF_LOADER_HOOK_TABLES_H

/* The tables of all the hooks of a run. */

#include "base/error.h"
#include "loader/shared/aggregate.h"

struct bpf_loader;

/* Creates the maps that they count in. */
struct error *bpf_loader__create_tables(struct bpf_loader *loader);
/* Whether a key of some table has addresses to name. */
bool bpf_loader__tables_have_symbols(const struct bpf_loader *loader);
/*
 * Gives an aggregate for each hook that has a table, in the order of the command line. With CLEARS,
 * the tables start again from zero. AGGREGATES must be empty, and is to be released in any case.
 */
struct error *bpf_loader__read_tables(const struct bpf_loader *loader, bool clears,
				      struct aggregates *aggregates);

#endif
