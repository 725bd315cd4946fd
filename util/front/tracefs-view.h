/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_FRONT_TRACEFS_VIEW_H
#define PERF_BPF_FRONT_TRACEFS_VIEW_H

/*
 * A run's probes are in a tracefs group of its own, but scripts look for "perf_bpf_probe:EVENT" in
 * perf's output, and perf cannot rename a tracepoint. It can be told where tracefs is, though. So
 * it is shown a directory of links to the real one, in which our events have those names as well.
 */

#include "base/error.h"

struct tracefs_view {
	int fd;        /* -1 until an event is added; the directory goes when this is closed */
	char *setting; /* for perf's environment, "NAME=VALUE"; NULL until then */
};

/*
 * Makes the event REAL appear as WANTED, both "GROUP:EVENT". *SHOWN, which the caller frees, is
 * WANTED, with a number after it if that is taken.
 */
struct error *tracefs_view__add(struct tracefs_view *view, const char *real, const char *wanted,
				char **shown);
void tracefs_view__release(struct tracefs_view *view);

#endif
