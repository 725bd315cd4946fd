/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LIST_CATALOG_H
#define PERF_BPF_LIST_CATALOG_H

/* `perf-bpf list`: the names that -e and --probe take, on standard output. */

#include <sys/types.h>

#include "base/error.h"

struct catalog_opts {
	const char *exec; /* with neither this nor a PID, the kernel's are listed */
	pid_t pid;
	const char *pattern; /* as the user wrote it; or NULL */
	bool with_fields, json;
};

struct error *catalog__print(const struct catalog_opts *opts);

#endif
