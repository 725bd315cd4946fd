/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_EVENT_SPEC_H
#define PERF_BPF_EVENT_SPEC_H

/*
 * The syntax of -e. What the names mean is for event/lookup.h and the loader. The only look at
 * files is to see whether a comma or a brace is part of a path.
 *
 *   list  = item ("," item)*
 *   item  = event | [NAME] "{" event ("," event)* "}" [":" MODIFIERS]
 *   event = (FILE | NAME) ["/" [term ("," term)*] "/"] [[":"] MODIFIERS]
 *   term  = KEY ["=" VALUE]
 */

#include "base/array.h"
#include "base/error.h"

#define EVENT_MODIFIERS "ukhpPGHIDeSWb"

struct event_term {
	char *key;
	char *value; /* without its quotes; NULL if there is no "=" */
};

enum span_role {
	SPAN_ROLE_NONE,
	SPAN_ROLE_START, /* --from */
	SPAN_ROLE_END,   /* --to */
};

struct event_spec {
	char *text;          /* as typed */
	char *option;        /* the whole value of the -e that has it; or NULL */
	char *name;          /* "cycles", "cpu", "sched:sched_switch" or a path */
	bool is_file;        /* a BPF object or source */
	bool is_one_liner;   /* with is_file: there is no file, and `text` is a section name */
	enum span_role role; /* of a one-liner */
	bool has_terms;      /* there were slashes, if only "//" */
	ARRAY(struct event_term) terms;
	char *modifiers; /* its own and its group's; never NULL */

	unsigned int group; /* the same for all in one pair of braces; 0 outside */
	char *group_name;   /* or NULL */
	char *filter;       /* for the caller to set: the --filter that follows; or NULL */
	char *key;          /* likewise, the --key */
	const char *exec;   /* likewise, and not owned: the -x that precedes; or NULL */
};

DEFINE_ARRAY(event_specs, struct event_spec);

/* Appends the events of one -e option. */
struct error *event_specs__parse(struct event_specs *specs, const char *text);
void event_specs__release(struct event_specs *specs);

bool event_spec__is_source(const struct event_spec *spec);

#endif
