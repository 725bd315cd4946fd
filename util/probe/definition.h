/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DEFINITION_H
#define PERF_BPF_PROBE_DEFINITION_H

/*
 * A definition on its way to an event. Its text is parsed once, and its point is searched for once
 * in each version of the file, which is the costly part. A caller can then ask about variables at
 * those sites and add arguments, as a filter or a program's struct of arguments requires.
 *
 * An event is derived from the sites anew after an argument is added, because an argument can
 * change it beyond one fetch: a parameter gives a return probe a second event on the entry.
 */

#include "probe/model/probe-event.h"
#include "probe/model/request.h"

struct binary_set;
struct probe_definition;
struct target_program;

/* Callers outside the probe layer use probe_resolver__define(). */
struct error *probe_definition__new(struct binary_set *binaries, struct target_program *target,
				    const struct probe_request *request,
				    struct probe_definition **definition);
void probe_definition__delete(struct probe_definition *definition);
DEFINE_CLEANUP(probe_definition__delete, struct probe_definition)

/* The caller owns the event, which may outlive the definition. */
struct error *probe_definition__resolve(struct probe_definition *definition,
					struct probe_event **event);

/* TEXT is as it would be written after the point. Only its syntax is checked here. */
struct error *probe_definition__add_arg(struct probe_definition *definition, const char *text);
size_t probe_definition__nr_args(const struct probe_definition *definition);

/* See struct value_style for the flags. */
struct probe_arg_type {
	struct value_type value;
	bool is_number, is_float, is_text;
};

/*
 * Gives the type that the argument TEXT would have, without adding it. False if it cannot be read.
 */
bool probe_definition__type_of(struct probe_definition *definition, const char *text,
			       struct probe_arg_type *type);

#endif
