/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_SPAN_SIDES_H
#define PERF_BPF_PROBE_SPAN_SIDES_H

/* A span while it is resolved. See probe/span/span.h for the steps. */

#include "probe/expr/compiler.h"
#include "probe/span/request.h"

struct span_side {
	struct side_request request;
	struct strlist key_texts;
	u32 key_operands[SPAN_MAX_KEYS];
	bool is_bare; /* it lists no argument */
};

/* A field that comes from the start. */
struct start_field {
	char *name;     /* in the event */
	char *own_name; /* at the start */
	bool is_left_out;
};

/* A value that an end has asked the start for. */
struct wanted_value {
	struct expr *value;
	struct operand found; /* without a fetch */
	bool *is_at;          /* for each side */
	struct error *err;    /* if no start has it */
};

struct probe_span {
	struct span_start start;       /* first, so that each pointer is the other */
	ARRAY(struct span_side) sides; /* the starts, and then the ends */
	bool makes_samples, is_query;
	const struct span_side *failed; /* the one that an error is about; or NULL */

	ARRAY(struct start_field) fields;
	const char *duration_field; /* its name */
	const char *end_field;      /* its name; NULL if there is only one end */
	ARRAY(struct wanted_value) wanted;
	struct strlist known_names,
		unknown_names; /* of the starts, so far as they were asked for */

	struct span_key key;
	struct probe_event *kept; /* its arguments are the values that a start keeps */
};

#define probe_span__for_each(side, span, ends) \
	array__for_each(side, &(span)->sides)  \
		if (side->request.is_end == (ends))

#define probe_span__for_each_start(side, span) probe_span__for_each(side, span, false)
#define probe_span__for_each_end(side, span) probe_span__for_each(side, span, true)

/* Notes whose fault ERR is, and returns it. */
static inline struct error *probe_span__blame(struct probe_span *span, const struct span_side *side,
					      struct error *err)
{
	if (err)
		span->failed = side;
	return err;
}

/* Derives the side's event from its definition as that now is. */
static inline struct error *probe_span__resolve_side(struct probe_span *span,
						     const struct span_side *side)
{
	probe_event__delete(take_ptr(*side->request.event));
	return probe_span__blame(
		span, side,
		probe_definition__resolve(side->request.definition, side->request.event));
}

#endif
