/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_ERRNO_PLACE_H
#define PERF_BPF_PROBE_BINARY_ERRNO_PLACE_H

/* Where a thread's errno is, as seen from a site in a program or a library. */

#include "probe/binary/binary-set.h"

/* Appends that number, or makes FETCH missing. BINARY is a user file. */
void binary__fetch_libc_fact(struct binary *binary, struct binary_set *set, u64 site_addr,
			     enum libc_fact fact, struct fetch *fetch);

#endif
