/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_OPERAND_H
#define PERF_BPF_PROBE_EXPR_OPERAND_H

/* The value of a part of an expression at one site, and C's operators on such values. */

#include "probe/syntax/expr.h"
#include "probe/var/source-type.h"

struct operand {
	struct fetch fetch; /* it may be missing, and all else is then still known */
	struct value_type type;
	struct value_style style;
	struct source_type source; /* unknown once a :TYPE has replaced it */
	u32 nr_bits;               /* of a bit-field; else 0 */
	bool is_extended;          /* the word is cut and extended as its type says */
	bool leads_to_user;        /* what it points to is in user memory */
};

#define OPERAND(name) __cleanup(operand__release) struct operand name = { 0 }

void operand__release(struct operand *operand);
struct operand operand__copy(const struct operand *operand);
/* Releases TO, and leaves FROM zeroed. */
void operand__move(struct operand *to, struct operand *from);

/* For one value at two places: OPERAND keeps its source type only if OTHER has the same. */
void operand__merge_source(struct operand *operand, const struct operand *other);

/* These replace whatever OPERAND was. */
void operand__set_number(struct operand *operand, s64 value, struct value_type type);
/* The fetch is empty. SOURCE is an integer, a floating-point number or a pointer. */
void operand__set_type(struct operand *operand, const struct source_type *source);

static inline bool operand__is_pointer(const struct operand *operand)
{
	return source_type__class(&operand->source) == TYPE_POINTER &&
	       !value_type__is_string(operand->type);
}

bool operand__is_constant(const struct operand *operand, s64 *value);
void operand__extend(struct operand *operand);
/* Fails unless BPF can compute with it. TEXT is for the message. */
struct error *operand__check_number(const struct operand *operand, const char *text);
/* Makes it a failed read unless it is from 0 to LAST + SLACK. LAST may be NULL for no such bound.
 */
void operand__check_range(struct operand *operand, const struct fetch *last, s64 slack);
/* The bytes that it moves by for each 1 that is added to POINTER. */
struct error *operand__stride(const struct operand *pointer, const char *text, u64 *stride);

/* Each leaves its result in its first operand. All are numbers or pointers; EXPR names them. */
void operand__apply_unary(struct operand *operand, const struct expr *expr);
struct error *operand__apply_binary(struct operand *left, struct operand *right,
				    const struct expr *expr);
void operand__choose(struct operand *condition, struct operand *yes, struct operand *no);
struct error *operand__cast(struct operand *operand, const struct source_type *type,
			    const char *name);

#endif
