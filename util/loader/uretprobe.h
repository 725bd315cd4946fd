/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_URETPROBE_H
#define PERF_BPF_LOADER_URETPROBE_H

#include "probe-event.h"

/*
 * Linux 6.1 does not tell a program which function a uretprobe has returned from, but the task
 * holds its address. Unless FETCH has them already, gives it the reads that lead there.
 */
struct error *uretprobe__find_function(struct fetch *fetch);

/* A program for every uretprobe's event, which notices when calls nest too deeply to be seen. */
struct nesting_bpf;

/* Returns NULL, with a warning, if it cannot be loaded. */
struct nesting_bpf *uretprobe__watch_nesting(void);
int uretprobe__nesting_prog_fd(const struct nesting_bpf *watch, bool for_link);
/* Warns if they have, and frees WATCH, which may be NULL. */
void uretprobe__report_nesting(struct nesting_bpf *watch);

#endif
