// SPDX-License-Identifier: GPL-2.0-only
/*
 * A forked child returns from the calls that its parent has under way, so it gets copies of what
 * was saved for them.
 */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf_skel/kernel-types.h"
#include "bpf_skel/span-record.h"

#define CLONE_VM 0x100

char _license[] SEC("license") = "GPL";

/* Replaced by a return probe's map of calls. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(struct call_key));
	__uint(value_size, 8);
} calls SEC(".maps");

struct family {
	__u64 parent, child;
};

struct call {
	struct span_record record;
	struct call_key key;
};

static long copy_call(void *map __attribute__((unused)), const struct call_key *key,
		      const struct call *call, const struct family *family)
{
	struct call_key in_child = *key;
	struct call *copy;

	in_child.pid_tgid = family->child;
	/* The lookup renews the parent's, so that copies which no child used are evicted first. */
	if (key->pid_tgid != family->parent || call->record.time <= SPAN_BUSY ||
	    !bpf_map_lookup_elem(&calls, key))
		return 0;
	bpf_map_update_elem(&calls, &in_child, call, BPF_ANY);
	copy = bpf_map_lookup_elem(&calls, &in_child);
	if (copy) {
		copy->record.is_resident = 0;
		copy->record.is_inherited = 1;
		copy->key = in_child;
	}
	return 0;
}

SEC("raw_tp/task_newtask")
int copy_calls(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (void *)ctx->args[0];
	struct family family = { bpf_get_current_pid_tgid() >> 32, BPF_CORE_READ(child, pid) };

	if (!(ctx->args[1] & CLONE_VM))
		bpf_for_each_map_elem(&calls, copy_call, &family, 0);
	return 0;
}
