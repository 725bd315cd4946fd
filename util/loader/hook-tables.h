/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_HOOK_TABLES_H
#define PERF_BPF_LOADER_HOOK_TABLES_H

/* The tables of all the hooks of a run. */

#include "base/error.h"
#include "loader/shared/aggregate.h"

struct bpf_loader;
struct hook;
struct probe_definition;

/*
 * A table is of the hits of each --probe. Without one, it is of those that the programs keep. An
 * object often has programs that only prepare for others and lack the table's values, so those are
 * left out. These three come before, during and after the resolving of the hooks.
 */
struct error *bpf_loader__give_programs_tables(struct bpf_loader *loader);
/* EVENT is what DEFINITION gives so far. */
void hook__bind_table(struct hook *hook, struct probe_definition *definition,
		      const struct probe_event *event);
struct error *bpf_loader__check_program_tables(const struct bpf_loader *loader);

/* Creates the maps that they count in. */
struct error *bpf_loader__create_tables(struct bpf_loader *loader);
/* Whether a key of some table has addresses to name. */
bool bpf_loader__tables_have_symbols(const struct bpf_loader *loader);
/* What `list` in the aggregate of EVSEL is; or NULL. */
const char *bpf_loader__table_list(const struct bpf_loader *loader, const struct evsel *evsel);
/*
 * Gives an aggregate for each hook that has a table, in the order of the command line. With CLEARS,
 * the tables start again from zero. AGGREGATES must be empty, and is to be released in any case.
 */
struct error *bpf_loader__read_tables(const struct bpf_loader *loader, bool clears,
				      struct aggregates *aggregates);

#endif
