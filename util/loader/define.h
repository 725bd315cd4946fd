/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_DEFINE_H
#define PERF_BPF_LOADER_DEFINE_H

/* From a program's section to its hooks, each with a definition that is yet to be resolved. */

#include "loader/model/loader.h"

struct defined_hook {
	struct hook *hook;
	struct probe_definition *definition; /* owned */
	struct probe_event **event;          /* the hook's */
};

DEFINE_ARRAY(defined_hooks, struct defined_hook);

void defined_hooks__release(struct defined_hooks *hooks);

/* For a program on a probe or on tracepoints. */
struct error *program__define_hooks(const struct bpf_loader *loader, struct program *program,
				    struct defined_hooks *hooks);
/*
 * Adds to DEFINITION what the hook's query or its program's struct needs. Only the probe layer
 * knows what a section's arguments are called, for "$params" can stand for any number. So the hook
 * must have an event already.
 */
struct error *hook__bind_body(struct hook *hook, struct probe_definition *definition);
/* Once its event is final. */
struct error *hook__accept_event(struct hook *hook);
/* Says which of its program's hooks ERR is about. */
struct error *hook__wrap(const struct hook *hook, struct error *err) __must_check;

#endif
