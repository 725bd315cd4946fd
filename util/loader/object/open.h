/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_OPEN_H
#define PERF_BPF_LOADER_OBJECT_OPEN_H

/* Has libbpf open an object, create its maps and relocate its programs. */

#include "loader/model/program.h"
#include "probe/resolver.h"

/* Takes the bytes from FILE. */
struct error *object__open(const struct event_spec *spec, struct strbuf *file,
			   struct probe_resolver *resolver, struct object **object);
void object__delete(struct object *object);

/* Called for each program once it is relocated, to load the copies that will be attached. */
typedef struct error *object_program_fn(struct program *program, void *arg);
struct error *object__load(struct object *object, object_program_fn *fn, void *arg);

#endif
