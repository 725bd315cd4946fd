/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_RECORD_FIELD_H
#define PERF_BPF_PROBE_EXPR_RECORD_FIELD_H

/* The fields of a tracepoint's record, as operands. */

#include "probe/expr/place.h"

/* NULL if a program cannot read one of that name. */
const struct event_field *record__find_field(const struct event_format *record, const char *name);
/* Argument NUMBER, from 1, of a system call; or NULL. */
const struct event_field *record__find_argument(const struct event_format *record, u64 number);
/* Appends the names of those that it can read. */
void record__list_fields(const struct event_format *record, struct strlist *names);
/* For a name that it lacks. */
struct error *record__explain_missing(const struct event_format *record, const char *name);

/* Has VALUE, which is the field NAME, shown as the tracepoint's print format shows that. */
void record__set_format(const struct event_format *record, const char *name, struct operand *value);

struct error *place__set_field(struct place *place, const struct event_format *record,
			       const struct event_field *field);

#endif
