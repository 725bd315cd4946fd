/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_FRONT_DELEGATE_H
#define PERF_BPF_FRONT_DELEGATE_H

/* perf stat, top and trace with a BPF event: we load and attach, and stock perf does the rest. */

#include "base/error.h"
#include "front/command-line.h"

/* Whether any -e names a BPF file. */
bool delegate__has_bpf_event(const struct perf_command_line *line);
/* Returns once the perf at PERF_PATH has ended and the probes are on their way out. */
struct error *delegate__run(const struct perf_command_line *line, const char *perf_path,
			    int *wait_status);

#endif
