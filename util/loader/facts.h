/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_FACTS_H
#define PERF_BPF_LOADER_FACTS_H

/* Gathers what a hook's plan is chosen from: see loader/plan/plan.h. */

#include "loader/model/loader.h"

/* Before any program is relocated: all but the facts of the code. HOOK is no entry. */
struct error *hook__gather_facts(struct bpf_loader *loader, struct hook *hook);
/* Adds those, and sets the hook's `stack`. BODY is the relocated program, or the query's code. */
void hook__examine_code(struct hook *hook, const struct code *body);

#endif
