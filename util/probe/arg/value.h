/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_ARG_VALUE_H
#define PERF_BPF_PROBE_ARG_VALUE_H

/* One argument at one place, from whichever of DWARF, BTF, a USDT note or its own text says where.
 */

#include "probe/site/place.h"
#include "probe/var/value.h"
#include "probe/var/variables.h"

/* Fails for what is wrong wherever the value may be; else VALUE says whether it is at this place.
 */
struct error *place__find_value(struct binary *binary, const struct place *place, bool at_return,
				const struct arg_spec *arg, struct source_value *value,
				struct value_style *style);
/* Whether the text of a parameter, by name or number, is reached through const pointers alone. */
bool place__has_constant_text(struct binary *binary, const struct place *place,
			      const struct arg_spec *arg);
/* A marker's arguments are listed as parameters named $arg1 and so on. */
void place__list_variables(struct binary *binary, const struct place *place,
			   struct source_variables *variables);
/* For an argument that no place has: adds what is there instead. */
struct error *place__hint_value(struct binary *binary, const struct place *place,
				const struct arg_spec *arg, struct error *err) __must_check;

#endif
