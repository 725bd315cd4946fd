/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PERF_BPF_H
#define PERF_BPF_INCLUDE_PERF_BPF_H

/*
 * All that most programs need: the kernel's integer types, struct pt_regs, and libbpf's helpers
 * and macros. For the kernel's own structs, include "vmlinux.h" first.
 */

#ifndef __VMLINUX_H__
#include <uapi/linux/bpf.h>

#include <linux/ptrace.h>
#endif

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

/*
 * Reads an integer member of a user program's struct, whatever its width and sign are there, even
 * as a bit-field. Gives 0 if the memory cannot be read.
 */
#define BPF_CORE_READ_USER_INT(pointer, member)                                       \
	({                                                                            \
		typeof(pointer) _from = (pointer);                                    \
		unsigned long long _word = 0;                                         \
		bpf_probe_read_user(&_word, __CORE_RELO(_from, member, BYTE_SIZE),    \
				    (const char *)_from +                             \
					    __CORE_RELO(_from, member, BYTE_OFFSET)); \
		_word <<= __CORE_RELO(_from, member, LSHIFT_U64);                     \
		__CORE_RELO(_from, member, SIGNED) ?                                  \
			(long long)_word >> __CORE_RELO(_from, member, RSHIFT_U64) :  \
			(long long)(_word >> __CORE_RELO(_from, member, RSHIFT_U64)); \
	})

/* LICENSE("GPL"); The kernel lets only programs with a GPL-compatible licence read memory. */
#define LICENSE(text) char _license[] SEC("license") = text

/*
 * A stack, for a map's key or value or for BPF output. `perf-bpf trace` and --map-dump print it as
 * symbols. User stacks follow frame pointers, so at a function's entry its caller can be missing.
 * On arm64 that is true of the kernel's stacks too.
 */
#define PERF_STACK_DEPTH 32

struct perf_stack {
	__u32 pid, nr;
	__u64 frames[PERF_STACK_DEPTH];
};

static __always_inline void perf_stack_get(void *ctx, struct perf_stack *stack, __u64 flags)
{
	long size = bpf_get_stack(ctx, stack->frames, sizeof(stack->frames), flags);

	stack->pid = flags & BPF_F_USER_STACK ? bpf_get_current_pid_tgid() >> 32 : 0;
	stack->nr = size > 0 ? (__u64)size / sizeof(stack->frames[0]) : 0;
}

#define perf_stack_user(ctx, stack) perf_stack_get(ctx, stack, BPF_F_USER_STACK)
#define perf_stack_kernel(ctx, stack) perf_stack_get(ctx, stack, 0)

/*
 * The task's whole stack, kernel and user, in one word. It is unwound without frame
 * pointers, and printed as a perf_stack is. perf-bpf puts its unwinder in the place of this call.
 */
struct perf_whole_stack {
	__u64 id;
};

static __always_inline void perf_whole_stack_get(void *ctx, struct perf_whole_stack *stack)
{
	stack->id = ((__u64(*)(void *))0x70620001)(ctx);
}

/* Counts by powers of two, which are printed as bars. Bucket N holds the values of N bits. */
struct perf_hist {
	__u64 buckets[65];
};

static __always_inline void perf_hist_add(struct perf_hist *hist, __u64 value)
{
	__u64 bits = 0;

#pragma unroll
	for (int shift = 32; shift; shift /= 2) {
		/* Without a branch, which would multiply the verifier's work. */
		__u64 high = value >> shift;

		high = -high;
		barrier_var(high);
		high = (high >> 63) * shift;
		value >>= high;
		bits += high;
	}
	bits += value;
	barrier_var(bits);
	if (bits < 65)
		__sync_fetch_and_add(&hist->buckets[bits], 1);
}

/* The same for the histogram of KEY in MAP, which is added if it is missing. -1 if MAP is full. */
static __always_inline int perf_hist_add_at(void *map, const void *key, __u64 value)
{
	static const struct perf_hist empty;
	struct perf_hist *hist = bpf_map_lookup_elem(map, key);

	if (!hist) {
		bpf_map_update_elem(map, key, &empty, BPF_NOEXIST);
		hist = bpf_map_lookup_elem(map, key);
	}
	if (!hist)
		return -1;
	perf_hist_add(hist, value);
	return 0;
}

#endif
