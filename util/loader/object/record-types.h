/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_RECORD_TYPES_H
#define PERF_BPF_LOADER_OBJECT_RECORD_TYPES_H

/* The types that an object declares for what it writes to ring buffers and arrays of events. */

#include "loader/model/object.h"

/*
 * Call it before loading. It fills object->record_types, and gives those maps the sizes that they
 * must have.
 */
void object__take_record_types(struct object *object);
/* Makes the struct or typedef TEXT, from the object's BTF or DWARF, the type of MAP's records. */
struct error *object__set_record_type(struct object *object, const struct map_info *map,
				      const char *text);
void object__release_record_types(struct object *object);

#endif
