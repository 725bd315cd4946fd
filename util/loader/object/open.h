/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_OPEN_H
#define PERF_BPF_LOADER_OBJECT_OPEN_H

/* An object file, as libbpf and the section names see it. */

#include "loader/model.h"
#include "probe/model/request.h"

/* Takes the bytes from FILE. */
struct error *object__open(const struct event_spec *spec, struct strbuf *file,
			   struct probe_resolver *resolver, struct object **object);
void object__delete(struct object *object);

/* Called for each program once it is relocated, to load the copies that will be attached. */
typedef struct error *object_program_fn(struct program *program, void *arg);
struct error *object__load(struct object *object, object_program_fn *fn, void *arg);

void object__list_maps(const struct object *object, struct map_infos *maps);
/* Whether programs write records to it. */
static inline bool map_info__is_output(const struct map_info *map)
{
	return map->type == BPF_MAP_TYPE_RINGBUF || map->type == BPF_MAP_TYPE_PERF_EVENT_ARRAY;
}

/* Whether the kernel lets its programs read memory and write samples. */
bool object__is_gpl(const struct object *object);
/* How its events sample: DEFAULTS, and then its terms. */
struct error *object__sampling(const struct object *object, const struct sampling *defaults,
			       struct sampling *sampling);

/* What to ask the probe layer for its section. */
struct probe_request program__request(const struct program *program);
/* For hints: what prog:NAME.attach= takes for it, such as "FILE:FUNCTION". */
const char *program__place_form(const struct program *program);
struct hook *program__add_hook(struct program *program);
/* These say which file and section is meant. */
struct error *program__wrap(const struct program *program, struct error *err) __must_check;
void program__warn(const struct program *program, const char *fmt, ...) __printf(2, 3);

#endif
