/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_STACKS_H
#define PERF_BPF_BPF_SKEL_STACKS_H

/* What stacks.bpf.c and user space exchange. */

#include "bpf_skel/frame.h"
#include "bpf_skel/labels.h"
#include "bpf_skel/unwind-table.h"

#define UNWIND_MAX_FRAMES 1024
#define STACK_MAX_KERNEL_FRAMES 127
#define STACK_MAX_FRAMES (STACK_MAX_KERNEL_FRAMES + UNWIND_MAX_FRAMES)
#define STACK_WALKS_PER_CPU 4
#define STACK_SHARED_WALKS 256
#define STACK_MAX_URETPROBES 64
#define STACK_COPY_PAGE 4096ULL
#define STACK_COPY_MAX_PAGES 128
#define STACK_COPY_MAX (STACK_COPY_MAX_PAGES * STACK_COPY_PAGE)

/* One version of one file, as the kernel sees it behind a mapping. All zero for the vDSO. */
struct file_key {
	__u64 inode, size, mtime_ns;
	__u32 device, generation;
};

struct file_value {
	__u32 number;
	__u32 root, depth; /* of its table; the depth is 0 if it has none */
	__u32 runtime;     /* the enum runtime_number of the runtime that it holds; or 0 */
};

/* A 128-bit hash, with a random seed, of all that tells one stack from another. */
struct stack_key {
	__u64 a, b;
};

enum stack_flags {
	STACK_CUT = 1 << 0,
	STACK_TOO_DEEP = 1 << 1,    /* why it was cut */
	STACK_NO_ROOM = 1 << 2,     /* likewise: no table yet, and no room for a copy */
	STACK_OF_PROCESS = 1 << 3,  /* some frames mean something in this process only */
	STACK_UNFINISHED = 1 << 4,  /* the record is a struct stack_copy */
	STACK_WEIGHT_ONLY = 1 << 5, /* only the key, the weight and the time count */
	STACK_UNSURE = 1 << 6,      /* why it counts as cut: it has a root, but may lack a frame */
};

/* Sent when a stack is first seen. Its later samples only add to the count under its key. */
struct stack_record {
	struct stack_key key;
	__u64 weight;
	__u32 epoch;
	__u32 flags;
	__u64 time_ns;
	struct stack_labels labels;
	__u32 pid, tid;           /* in our PID namespace; 0 if it has none there */
	__u32 inner_pid;          /* in its own */
	__u16 nr_kernel, nr_user; /* words */
	/* The kernel's frames follow, then the user's, each from the leaf. See bpf_skel/frame.h. */
};

static inline const __u64 *stack_record__words(const struct stack_record *record)
{
	return (const __u64 *)(record + 1);
}

static inline int stack_record__is_whole(const struct stack_record *record)
{
	return !(record->flags & (STACK_CUT | STACK_UNFINISHED)) &&
	       record->nr_kernel < STACK_MAX_KERNEL_FRAMES;
}

/* A return address that a uretprobe has replaced with that of its trampoline. */
struct replaced_return {
	__u64 entry_sp, addr;
};

/* A walk that met a file with no table yet. The stack's bytes follow, and then the frames. */
struct stack_copy {
	struct stack_record record;
	struct unwind_cursor cursor;
	struct file_key missing; /* the file at the cursor, if has_missing */
	__u64 stack_addr;
	__u32 stack_size;
	__u32 has_missing;
	__u64 trampoline; /* or 0 */
	struct replaced_return
		returns[STACK_MAX_URETPROBES];  /* from the leaf, up to an address of 0 */
	__u8 page_errors[STACK_COPY_MAX_PAGES]; /* not 0 for a page that could not be read */
};

struct stack_count {
	__u64 weight, samples;
};

struct blocked_thread {
	struct stack_key key;
	__u64 since_ns;
};

/* Each sample is in one of the first two. Whole ones are those that BPF itself has finished. */
struct stack_stats {
	__u64 whole, others, lost;
};

/* Threads whose numbers differ by a multiple of this share a struct stack_loss. */
#define STACK_LOSS_SLOTS 4096

/* When a thread lost stacks since user space last cleared first_ns. */
struct stack_loss {
	__u64 first_ns, last_ns;
};

#define STACK_IDENTIFY_FAILED 1

#endif
