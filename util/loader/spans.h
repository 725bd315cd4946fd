/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_SPANS_H
#define PERF_BPF_LOADER_SPANS_H

/* The programs of a span: how they come together, and how their places are resolved. */

#include "loader/model/loader.h"

/* Once PROGRAM is parsed and in the loader's list: makes it a side of a span, if it is one. */
struct error *bpf_loader__add_side(struct bpf_loader *loader, struct program *program);
/* Gives each side its hooks, with their events. */
struct error *span__resolve(struct span *span, const struct bpf_loader *loader);
/* The name that a side gives it, or else FROM_to_TO. To be freed. */
char *span__wanted_name(const struct span *span);

#endif
