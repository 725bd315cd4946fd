/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_CACHE_H
#define PERF_BPF_BASE_CACHE_H

/* The directory for what can be made again: $XDG_CACHE_HOME/perf-bpf, or ~/.cache/perf-bpf. */

#include "base/error.h"

/*
 * Gives the path of the cache's directory NAME, and makes it if need be. What the cache holds is
 * trusted, so this fails if another user could write there or replace a directory above it.
 */
struct error *cache__dir(const char *name, char **path);

#endif
