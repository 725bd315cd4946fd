/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_MACHINE_JIT_MAP_H
#define PERF_BPF_MACHINE_JIT_MAP_H

/* The names that a JIT compiler writes to /tmp/perf-PID.map: "START SIZE NAME" on each line. */

#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"
#include "machine/runtime.h"

#define JIT_MAP_PATH "/tmp/perf-%d.map"

struct jit_map {
	pid_t pid, inner_pid;
	int tmp_fd;    /* the process's /tmp, or -1 */
	uid_t uids[4]; /* real, effective, saved, and for files */
	bool has_uids, has_warned;
	char *path; /* as the process sees it */
	char *text;
	ARRAY(struct jit_symbol) symbols;
};

/* Takes hold of the process's /tmp, to be read even after it has gone. INNER_PID may be 0. */
void jit_map__init(struct jit_map *map, pid_t pid, pid_t inner_pid);
void jit_map__release(struct jit_map *map);
/* Reads the file as it is now; the first lookup does that itself. */
void jit_map__forget_symbols(struct jit_map *map);
/* Takes over TEXT as the content of the file. */
struct error *jit_map__parse(struct jit_map *map, char *text);
/* Of the lines that cover ADDR, the last one's name; or NULL. */
const char *jit_map__find(struct jit_map *map, u64 addr);

/* Names the addresses that are in no file. */
extern const struct runtime_ops jit_map_runtime;

#endif
