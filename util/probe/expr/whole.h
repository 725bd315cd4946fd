/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_WHOLE_H
#define PERF_BPF_PROBE_EXPR_WHOLE_H

/* Values that are more than a word: text, bytes, structs and arrays. */

#include "probe/expr/place.h"

/* With the text of its strings. No sample has room for more. */
#define WHOLE_MAX_SIZE 4095

/* Makes ADDRESS the bytes there, of which LENGTH gives the number. */
void operand__make_counted(struct operand *address, const struct fetch *length,
			   enum value_display display);

/* The value as it is when no type is asked for: a number if it can be one, and else the whole. */
struct error *place__load_any(struct compiler *compiler, const struct place *place,
			      struct operand *value);
/* For :struct. */
struct error *place__load_whole(struct compiler *compiler, const struct place *place,
				struct operand *value);
/* For :string and :ustring. */
struct error *place__load_text(struct compiler *compiler, const struct place *place,
			       const struct type_suffix *suffix, struct operand *value);
/* For :TYPE[N], where TYPE is an integer's. */
struct error *place__load_array(struct compiler *compiler, const struct place *place,
				const struct type_suffix *suffix, struct operand *value);
/* For str() and buf(). LENGTH may be NULL for all that is there. */
struct error *place__load_bytes(struct compiler *compiler, const struct place *place,
				struct operand *length, enum value_display display,
				struct operand *value);
/* For len(). */
struct error *place__load_length(struct compiler *compiler, const struct place *place,
				 struct operand *value);

#endif
