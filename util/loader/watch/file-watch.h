/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_WATCH_FILE_WATCH_H
#define PERF_BPF_LOADER_WATCH_FILE_WATCH_H

/*
 * A uprobe is on one inode, in tasks that keep their events, and a kprobe in a module is right for
 * one build of it. These warn where that is not enough.
 */

#include <sys/stat.h>

#include "probe/model/probe-event.h"

struct file_watch {
	bool active;
	struct stat at_start;
};

/* EVERY_TASK says that the run's events are not those of particular tasks. */
void file_watch__start(struct file_watch *watch, const struct probe_event *probe, bool every_task);
void file_watch__report(const struct file_watch *watch, const struct probe_event *probe,
			const char *event);

#endif
