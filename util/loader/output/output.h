/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OUTPUT_OUTPUT_H
#define PERF_BPF_LOADER_OUTPUT_OUTPUT_H

/* What programs write by themselves: through arrays of perf events, and through ring buffers. */

#include "loader/model/loader.h"

/* With the objects loaded. */
struct error *bpf_loader__open_outputs(struct bpf_loader *loader);
/* Finds the events that terms name, and adds one for each map that has none. */
struct error *bpf_loader__bind_outputs(struct bpf_loader *loader, struct evsel_list *evsels);
/* With the events open: puts them in their maps. */
struct error *outputs__connect(struct outputs *outputs);
/* Readable when a ring buffer map has records; or -1 if there is no such map. Accepts NULL. */
int outputs__poll_fd(const struct outputs *outputs);
typedef void output_sample_fn(struct sample *sample, struct evsel *evsel, void *arg);
/* There must be such a map. With IS_RUNNING, this takes only a limited number of records. */
void outputs__drain(struct outputs *outputs, bool is_running, output_sample_fn *fn, void *arg);
/* Whether what is written to the map becomes the samples of EVSEL. */
bool outputs__feeds(const struct outputs *outputs, int map_fd, const struct evsel *evsel);
void outputs__delete(struct outputs *outputs);

#endif
