/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_KERNEL_BINARY_H
#define PERF_BPF_PROBE_BINARY_KERNEL_BINARY_H

/* The kernel and its modules: finding their files, and where those lie in the running kernel. */

#include "probe/binary/binary.h"
#include "probe/binary/running-kernel.h"
#include "probe/model/request.h"

/* These two fill in a new BINARY. It keeps KERNEL if it describes what is running. */
struct error *kernel_binary__open(struct binary *binary, const struct probe_resolver_opts *opts,
				  struct running_kernel *kernel);
struct error *kernel_binary__open_module(struct binary *binary, const char *name,
					 const struct probe_resolver_opts *opts,
					 struct running_kernel *kernel);

/* How kprobe_events is to be told of ADDR. */
struct error *kernel_binary__point(const struct binary *binary, u64 addr, char **point);

/* NULL if it has none. */
const struct btf *kernel_binary__btf(struct binary *binary);

#endif
