// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the list of the target's threads as they come, and opens the gate at the command's exec. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf_skel/scope.h"
#include "bpf_skel/task.bpf.h"

char _license[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, 4);
	__uint(value_size, sizeof(struct scope_memory));
} marks SEC(".maps");

/* Replaced by the run's state, which starts with the gate. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, 4);
	__uint(value_size, 4);
} state SEC(".maps");

static __always_inline __u8 *mark_of(__u64 tid)
{
	__u32 key = 0;
	__u8 *all = bpf_map_lookup_elem(&marks, &key);

	return all ? all + (tid & (SCOPE_NR_TIDS - 1)) : NULL;
}

/* Every new task is marked, in or out, so a reused id never keeps an old mark. */
SEC("raw_tp/task_newtask")
int scope_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)ctx->args[0];
	__u8 *parent = mark_of(bpf_get_current_pid_tgid());
	__u8 *child = mark_of(BPF_CORE_READ(task, pid));

	if (!parent || !child)
		return 0;
	if (*parent >= SCOPE_DESCENDANT)
		*child = SCOPE_DESCENDANT;
	else
		*child = *parent ? SCOPE_WAITING : SCOPE_OUTSIDE;
	return 0;
}

/* A thread that calls exec takes over its leader's id. */
SEC("raw_tp/sched_process_exec")
int scope_exec(struct bpf_raw_tracepoint_args *ctx)
{
	__u8 *now = mark_of(bpf_get_current_pid_tgid());
	__u8 *before = mark_of(ctx->args[1]);

	if (now && before)
		*now = *before == SCOPE_WAITING ? SCOPE_DESCENDANT : *before;
	return 0;
}

/* For a run that has no tracking event to show this. It runs after scope_exec(). */
SEC("raw_tp/sched_process_exec")
int scope_escape(void *ctx __attribute__((unused)))
{
	struct task_struct *task = (void *)bpf_get_current_task();
	__u8 *mark = mark_of(bpf_get_current_pid_tgid());
	__u32 key = 0;
	struct scope_memory *memory = bpf_map_lookup_elem(&marks, &key);
	__u32 *gate = bpf_map_lookup_elem(&state, &key);
	struct upid *ours;

	if (!memory || !mark || !gate || *gate != SCOPE_GATE_ON ||
	    *mark < memory->escapes.least_mark || has_own_events())
		return 0;
	if (__sync_fetch_and_add(&memory->escapes.nr, 1))
		return 0;
	ours = upid_at(BPF_CORE_READ(task, thread_pid), memory->escapes.pid_level);
	memory->escapes.first_pid = BPF_CORE_READ(ours, nr);
	bpf_get_current_comm(memory->escapes.first_comm, sizeof(memory->escapes.first_comm));
	return 0;
}

/*
 * An exec renames the task just after it has enabled its events, which is the time to open the
 * gate.
 */
SEC("raw_tp/task_rename")
int scope_start(void *ctx __attribute__((unused)))
{
	__u8 *mark = mark_of(bpf_get_current_pid_tgid());
	__u32 key = 0;
	__u32 *gate = bpf_map_lookup_elem(&state, &key);

	if (mark && gate && *mark && *gate == SCOPE_GATE_ON_AT_EXEC)
		*gate = SCOPE_GATE_ON;
	return 0;
}

/* Lists the threads of the reader's PID namespace by both their numbers. */
SEC("iter/task")
int scope_tids(struct bpf_iter__task *ctx)
{
	struct task_struct *reader = (void *)bpf_get_current_task(), *task = ctx->task;
	__u64 level = BPF_CORE_READ(reader, thread_pid, level);
	__u32 key = 0;
	struct scope_memory *memory = bpf_map_lookup_elem(&marks, &key);
	struct scope_tid tid;
	struct upid *ours;

	if (!task || !memory)
		return 0;
	memory->escapes.pid_level = level;
	ours = upid_at(BPF_CORE_READ(task, thread_pid), level);
	tid.ours = BPF_CORE_READ(ours, nr);
	tid.outermost = task->pid;
	bpf_seq_write(ctx->meta->seq, &tid, sizeof(tid));
	return 0;
}
