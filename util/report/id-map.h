/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_ID_MAP_H
#define PERF_BPF_REPORT_ID_MAP_H

/* A map from 64-bit keys to numbers other than zero, without an allocation for each entry. */

#include "base/compiler.h"

/* A zeroed one is empty. */
struct id_map {
	struct id_map_entry *entries;
	size_t nr, cap;
};

/* Where KEY's number is kept, until the next call. If it is 0, the caller must set it. */
u32 *id_map__slot(struct id_map *map, u64 key);
void id_map__release(struct id_map *map);

#endif
