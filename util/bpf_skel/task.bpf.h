/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_TASK_BPF_H
#define PERF_BPF_BPF_SKEL_TASK_BPF_H

/* What several of our programs ask about a task. */

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf_skel/kernel-types.h"

static __always_inline struct upid *upid_at(struct pid *pid, __u64 level)
{
	return (void *)&pid->numbers + level * bpf_core_type_size(struct upid);
}

/* Whether the current task has any perf event, ours or not. */
static __always_inline int has_own_events(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct task_struct___6_1 *old = (void *)task;

	if (bpf_core_field_exists(old->perf_event_ctxp))
		return BPF_CORE_READ(old, perf_event_ctxp[1]) != NULL;
	return BPF_CORE_READ(task, perf_event_ctxp) != NULL;
}

#endif
