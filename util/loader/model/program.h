/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_PROGRAM_H
#define PERF_BPF_LOADER_MODEL_PROGRAM_H

/* What one section name, or one --probe, asks to have run. A program has hooks. */

#include "event/sampling.h"
#include "loader/asm/splice.h"
#include "loader/image/by-name.h"
#include "loader/image/section.h"
#include "loader/model/object.h"
#include "loader/model/span.h"
#include "loader/query/query.h"

struct hook;

struct program {
	const struct event_spec *spec;
	const char *name; /* of its function */
	const char *section_name;
	struct section section;
	struct by_name by_name;
	ARRAY(struct hook *) hooks;
	struct span *span; /* of which it is a side; or NULL */
	bool starts_span;

	/* Its body is either a function of an object or a query. The other of these is NULL. */
	struct object *object;
	struct query *query; /* owned */

	/* For a function. The code is there once libbpf has relocated it. */
	struct bpf_program *bpf;
	struct query *table;    /* owned; counts the hits that it keeps; or NULL */
	struct error *no_table; /* owned; why that does not apply at its hooks; or NULL */
	struct code code;
	struct code tail_code; /* the same as the target of a tail call */

	struct bpf_prog_load_opts load_opts;
	u32 spare_counters; /* perf_event programs: the first of MAX_SAMPLING_EVENTS */
};

/* The sampling events that one perf_event program can be on. */
#define MAX_SAMPLING_EVENTS 16

/* Fills `section` from TEXT, and warns of what it ignores. */
struct error *program__parse_section(struct program *program, const char *text);
/* Leaves its hooks alone: see program__delete_with_hooks(). */
void program__delete(struct program *program);

const char *program__licence(const struct program *program);
/* Whether the kernel lets it read memory and write samples. */
bool program__is_gpl(const struct program *program);
/* Whether it runs for other tasks than the target too. */
bool program__sees_every_task(const struct program *program);
/* The filter that is left to the kernel, or NULL. */
const char *program__kernel_filter(const struct program *program);

/* How the events of SPEC's programs sample: as DEFAULTS say, and then as its terms do. */
struct error *event_spec__program_sampling(const struct event_spec *spec,
					   const struct sampling *defaults,
					   struct sampling *sampling);
/* The same, once the terms have been checked. */
struct sampling program__sampling(const struct program *program, const struct sampling *defaults);

/* What to ask the probe layer for its section. */
struct probe_request program__request(const struct program *program);
/* For hints: what prog:NAME.attach= takes for it, such as "FILE:FUNCTION". */
const char *program__place_form(const struct program *program);
/* These say which file and section is meant. */
struct error *program__wrap(const struct program *program, struct error *err) __must_check;
void program__warn(const struct program *program, const char *fmt, ...) __printf(2, 3);

#endif
