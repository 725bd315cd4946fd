/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_MODEL_TRACEFS_ARG_H
#define PERF_BPF_PROBE_MODEL_TRACEFS_ARG_H

/* Fetches in the syntax of kprobe_events and uprobe_events. */

#include "probe/model/probe-event.h"

/*
 * Appends the tracefs form of argument ARG at SITE, such as "len=+8(%di):s64". Returns false,
 * having appended nothing, if the kernel could not compute exactly that value.
 */
bool probe_event__format_arg(const struct probe_event *event, const struct probe_site *site,
			     size_t arg, struct strbuf *out);

#endif
