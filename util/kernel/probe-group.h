/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_PROBE_GROUP_H
#define PERF_BPF_KERNEL_PROBE_GROUP_H

/*
 * A run's own group of probes in tracefs. The run holds a lock that stands for its group, and the
 * kernel drops the lock when the run's last process is gone. So a group without its lock is
 * provably dead, whatever PID namespace it came from.
 */

#include "base/error.h"

struct probe_group {
	u64 id;
	char name[32];
	int lock_fd;
};

struct error *probe_group__init(struct probe_group *group);
/* Fails if a switch of the kernel keeps probes on its functions from ever firing. */
struct error *probe_group__check_switches(bool has_kprobes);
/* The file that takes the lines of that kind. */
struct error *probe_group__open(bool is_user, int *fd);
/* Adds one line to kprobe_events or, if IS_USER, uprobe_events. */
struct error *probe_group__add(int fd, bool is_user, const char *line);
/* Deletes the group's probes, waiting for those that are still in use. */
void probe_group__remove(const struct probe_group *group);
/* Deletes the groups of dead runs. */
void probe_group__sweep(const struct probe_group *own);

struct kprobe_stats {
	u64 hits, missed;
};

/* Sums the lines of EVENT in PROFILE, the text of kprobe_profile. */
struct kprobe_stats probe_group__kprobe_stats(const char *profile, const char *event);

#endif
