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
struct expr;
struct operand;
struct probe_definition;
struct span_start;
struct strlist;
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
/*
 * Adds VALUE for a filter, a key or a table, unless it is there. Returns the `operand` of its
 * argument. One that is not hidden becomes a field of the samples too.
 */
u32 probe_definition__add_operand(struct probe_definition *definition, const struct expr *value,
				  bool is_hidden);
/* Adds a field whose text is its NAME. Takes over VALUE. */
void probe_definition__add_field(struct probe_definition *definition, const char *name,
				 struct expr *value);
/* Makes it the end of a span. START must outlive it. */
void probe_definition__set_start(struct probe_definition *definition, struct span_start *start);
size_t probe_definition__nr_args(const struct probe_definition *definition);

/* Gives the type and the style that VALUE would have as an operand. ARG is to be released. */
struct error *probe_definition__examine(struct probe_definition *definition,
					const struct expr *value, struct probe_arg *arg);
/* The same, with the type that the source gives a pointer. FOUND gets no fetch. */
struct error *probe_definition__examine_operand(struct probe_definition *definition,
						const struct expr *value, struct operand *found);
/* Whether it is the return of one function that has a result. EVENT is what it resolves to. */
bool probe_definition__has_result(struct probe_definition *definition,
				  const struct probe_event *event);
/* For a tracepoint, appends the names of the fields that a program can read. */
void probe_definition__list_record(const struct probe_definition *definition,
				   struct strlist *names);

#endif
