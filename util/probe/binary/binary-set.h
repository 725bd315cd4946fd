/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_BINARY_BINARY_SET_H
#define PERF_BPF_PROBE_BINARY_BINARY_SET_H

/* Opens the binaries that definitions name, each once. */

#include "probe/binary/binary.h"
#include "probe/binary/running-kernel.h"
#include "probe/binary/target-files.h"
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
	struct target_files target_files; /* private */
};

/* With neither EXEC nor MODULE, the kernel. SET owns the result. */
struct error *binary_set__get(struct binary_set *set, const char *exec, const char *module,
			      struct binary **out);
const struct target_files *binary_set__target_files(struct binary_set *set);
void binary_set__release(struct binary_set *set);

#endif
