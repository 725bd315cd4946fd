/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_USDT_H
#define PERF_BPF_LOADER_OBJECT_USDT_H

#include "loader/codegen/bundle.h"
#include "loader/model/program.h"

/*
 * A program built with libbpf's usdt.bpf.h looks up where its arguments are in a map, by the
 * attachment's cookie. This adds BUNDLE's entry to the map, and makes CODE find it.
 */
struct error *usdt__bind(struct object *object, const struct probe_event *probe,
			 const struct bundle *bundle, struct code *code);

#endif
