/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_INSPECT_H
#define PERF_BPF_LOADER_INSPECT_H

/* What those who print a run's results need to know about its objects. */

#include <bpf/btf.h>

#include "loader/bpf-loader.h"
#include "probe/model/probe-event.h"

/* The probe whose samples EVSEL has, laid out as loader/shared/format.h says; or NULL. */
const struct probe_event *bpf_loader__probe_of(const struct bpf_loader *loader,
					       const struct evsel *evsel, bool *has_mask);

/* Once the programs are loaded: whether any has $now. */
bool bpf_loader__tells_time(const struct bpf_loader *loader);

/* A map, or a global variable: a part of the one value of a map. */
struct typed_map {
	const char *name, *file;
	int fd; /* -1 until the objects are loaded */
	u32 type, key_size, value_size;
	const struct btf *btf;          /* or NULL */
	u32 key_type_id, value_type_id; /* or 0 */
	bool is_variable;
	u32 offset, size; /* of a variable */
};

DEFINE_ARRAY(typed_maps, struct typed_map);

void bpf_loader__list_maps(const struct bpf_loader *loader, struct typed_maps *maps);
/* Whether any object has a struct of that name. */
bool bpf_loader__has_struct(const struct bpf_loader *loader, const char *name);
/* False unless the programs have declared one type for all that they write to EVSEL. */
bool bpf_loader__output_type(const struct bpf_loader *loader, const struct evsel *evsel,
			     const struct btf **btf, u32 *type_id);

#endif
