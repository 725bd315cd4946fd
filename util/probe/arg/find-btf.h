/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_ARG_FIND_BTF_H
#define PERF_BPF_PROBE_ARG_FIND_BTF_H

/*
 * Parameters of kernel functions without DWARF. BTF gives their names and types, and the calling
 * convention says where they are, at the entry of a function that the compiler has left as it was
 * declared.
 */

#include "probe/site/binary-site.h"
#include "probe/var/value.h"
#include "probe/var/variables.h"

/* As source_value__find(). */
struct error *btf_finder__find_value(struct binary *binary, const struct binary_site *site,
				     const struct value_query *query, struct source_value *value);
/* The same for a query with an `object` that BTF describes, which needs no site. */
struct error *btf_finder__find_in_object(const struct value_query *query,
					 struct source_value *value);
/* As result__needs_entry(). */
bool btf_finder__result_needs_entry(struct binary *binary, const struct binary_site *site);
void btf_finder__list_variables(struct binary *binary, const struct binary_site *site,
				struct source_variables *variables);
/* The same two for a system call. Its pointers lead to user memory. */
struct error *btf_finder__find_in_syscall(const struct syscall_params *params, unsigned int index,
					  const struct value_query *query,
					  struct source_value *value);
void btf_finder__list_syscall(const struct syscall_params *params,
			      struct source_variables *variables);

#endif
