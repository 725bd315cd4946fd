/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_ARG_VALUE_H
#define PERF_BPF_PROBE_ARG_VALUE_H

/* One argument at one site. DWARF, BTF, a USDT note or the argument's own text says where it is. */

#include "probe/site/binary-site.h"
#include "probe/var/value.h"
#include "probe/var/variables.h"

/*
 * Fails for a mistake that holds at every site. Otherwise VALUE says whether the value can be read
 * at this one.
 */
struct error *arg_value__find(struct binary *binary, const struct binary_site *site, bool at_return,
			      const struct arg_spec *arg, struct source_value *value,
			      struct value_style *style);
/* Whether the text of a parameter, by name or number, is reached through const pointers alone. */
bool arg_value__has_constant_text(struct binary *binary, const struct binary_site *site,
				  const struct arg_spec *arg);
/* A marker's arguments are listed as parameters named $arg1 and so on. */
void arg_value__list_variables(struct binary *binary, const struct binary_site *site,
			       struct source_variables *variables);
/* For an argument that no site has: adds what is there instead. */
struct error *arg_value__hint(struct binary *binary, const struct binary_site *site,
			      const struct arg_spec *arg, struct error *err) __must_check;

#endif
