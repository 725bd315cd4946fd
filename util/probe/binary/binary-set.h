/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_BINARY_SET_H
#define PERF_BPF_PROBE_BINARY_BINARY_SET_H

/* Opens the binaries that definitions name, each once. */

#include "probe/binary/binary.h"
#include "probe/binary/running-kernel.h"
#include "probe/model/request.h"

struct binary_entry {
	enum binary_kind kind;
	char *name;
	struct binary *binary;
};

/* The binaries that have been opened, by the names that were asked for. */
struct binary_set {
	struct probe_resolver_opts opts;
	struct probe_target target;
	struct running_kernel kernel;
	ARRAY(struct binary_entry) entries;
};

/* With neither EXEC nor MODULE, the kernel. SET owns the result. */
struct error *binary_set__get(struct binary_set *set, const char *exec, const char *module,
			      struct binary **out);
void binary_set__release(struct binary_set *set);

#endif
