/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_MAP_SIZES_H
#define PERF_BPF_LOADER_OBJECT_MAP_SIZES_H

/* The sizes of maps, which many objects leave to their own loader. Before the object is loaded. */

#include "loader/image/map-term.h"
#include "loader/model/object.h"

/* TERM sets max_entries or value_size of MAP. */
struct error *map_sizes__set(struct object *object, const struct map_info *map,
			     const struct map_term *term);
/* After the terms: gives stack maps the sizes that they still lack, and refuses other maps. */
struct error *map_sizes__complete(struct object *object);
/* If ERR says that the kernel would not create a map, adds the terms that change its sizes. */
struct error *map_sizes__hint(const struct object *object, struct error *err) __must_check;

#endif
