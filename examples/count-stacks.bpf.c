// SPDX-License-Identifier: GPL-2.0-only
/*
 * A profiler of your own: counts events (for a clock, nanoseconds) by user stack in a map, and
 * keeps no sample. The stacks follow frame pointers; `perf-bpf profile` needs none.
 *
 *	perf-bpf record -e count-stacks.bpf.c -F 999 --map-dump stacks -- COMMAND
 */
#include <perf-bpf.h>

#include <linux/bpf_perf_event.h>

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, struct perf_stack);
	__type(value, __u64);
} stacks SEC(".maps");

__u64 no_room;

SEC("perf_event")
int count_stack(struct bpf_perf_event_data *ctx)
{
	struct perf_stack stack = { 0 };
	__u64 zero = 0, *count;

	perf_stack_user(ctx, &stack);
	bpf_map_update_elem(&stacks, &stack, &zero, BPF_NOEXIST);
	count = bpf_map_lookup_elem(&stacks, &stack);
	/* To keep to a frequency, the kernel varies the number of events that a sample stands for.
	 */
	__sync_fetch_and_add(count ?: &no_room, ctx->sample_period);
	return 0;
}

LICENSE("GPL");
