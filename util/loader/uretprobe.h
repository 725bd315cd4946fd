/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_URETPROBE_H
#define PERF_BPF_LOADER_URETPROBE_H

#include "probe-event.h"

/*
 * Linux 6.1 does not tell a program which function a uretprobe has returned from, but the task
 * holds its address. Unless FETCH has them already, gives it the reads that lead there.
 */
struct error *uretprobe__find_function(struct fetch *fetch);

#endif
