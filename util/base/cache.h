/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_CACHE_H
#define PERF_BPF_BASE_CACHE_H

/* The folder for what can be made again: $XDG_CACHE_HOME/perf-bpf, or ~/.cache/perf-bpf. */

#include "base/error.h"

/*
 * Gives the path of the cache's folder NAME, made if need be. Fails if another user could
 * write there or swap a folder above it, since what it holds is trusted.
 */
struct error *cache__dir(const char *name, char **path);

#endif
