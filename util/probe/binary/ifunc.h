/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_IFUNC_H
#define PERF_BPF_PROBE_BINARY_IFUNC_H

/*
 * The symbol of an IFUNC, such as strlen, is a resolver: the dynamic linker calls it once, and it
 * returns the implementation for this processor. Calls never go through it.
 */

#include "probe/binary/binary.h"

DEFINE_ARRAY(addr_list, u64);

bool addr_list__has(const struct addr_list *list, u64 addr);

/* Adds each function that RESOLVER could return, by reading its code. */
struct error *ifunc__find_targets(const struct binary *binary, const struct symbol *resolver,
				  struct addr_list *targets);
/*
 * Adds the implementations of RESOLVERS that calls of another IFUNC arrive at too, and warns that
 * those calls are counted.
 */
void ifunc__find_shared(const struct binary *binary, const struct addr_list *resolvers,
			struct addr_list *shared);

#endif
