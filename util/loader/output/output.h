/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OUTPUT_OUTPUT_H
#define PERF_BPF_LOADER_OUTPUT_OUTPUT_H

/* What programs write by themselves: through arrays of perf events, and through ring buffers. */

#include "loader/model.h"

/* With the objects loaded. */
struct error *outputs__open(struct bpf_loader *loader);
/* Finds the events that terms name, and adds one for each map that has none. */
struct error *outputs__bind(struct bpf_loader *loader, struct evsel_list *evsels);
/* With the events open: puts them in their maps. */
struct error *outputs__connect(const struct bpf_loader *loader);
/* Whether what is written to the map becomes the samples of EVSEL. */
bool outputs__feeds(const struct outputs *outputs, int map_fd, const struct evsel *evsel);
void outputs__delete(struct outputs *outputs);

#endif
