/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_MAP_CONFIG_H
#define PERF_BPF_LOADER_OBJECT_MAP_CONFIG_H

/* The terms that follow a BPF file's name. */

#include "loader/image/map-term.h"
#include "loader/model/loader.h"

/* Applies the terms about programs to the prepared image, before libbpf opens it. */
struct error *map_config__choose_programs(struct object *object);
/* Checks the others, and sets variables and sizes, before the object is loaded. */
struct error *map_config__read(struct object *object, const struct bpf_loader *loader);
struct error *map_config__set_values(const struct object *object);
void map_config__release(struct object *object);

#endif
