/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_FRAME_H
#define PERF_BPF_BPF_SKEL_FRAME_H

/*
 * A frame of a stack, and the words in which it travels. BPF and C both compile this header, and
 * nothing else packs or unpacks a frame. The top bits of the first word give its kind:
 *
 *	1	A kernel address, as bpf_get_stack() and perf give it.
 *	01	30 bits for the number of a file, and 32 for an offset in it. Such a frame means the
 *		same in every process, and after all of them have gone.
 *	001	5 bits for a language runtime, and 56 that only the runtime understands. A second
 *		word follows, also the runtime's own.
 *	000	A user address. In a profile it is in no file; in perf.data it is any.
 */

#include "arch/unwind.h"
#include "bpf_skel/runtimes.h"

#define FRAME_IN_KERNEL (1ULL << 63)
#define FRAME_IN_FILE (1ULL << 62)
#define FRAME_IN_RUNTIME (1ULL << 61)
#define FRAME_FILE_SHIFT 32
#define FRAME_MAX_FILES (1U << 30)
#define FRAME_RUNTIME_SHIFT 56
#define FRAME_MAX_RUNTIMES 32

enum frame_kind {
	FRAME_ADDRESS,
	FRAME_RUNTIME,
	FRAME_FILE,
	FRAME_KERNEL,
};

/* A zeroed one is the address 0, which stands for a frame of which nothing is known. */
struct frame {
	__u64 word;
	__u64 detail; /* the second word, or 0 */
};

UNWIND_INLINE enum frame_kind frame__kind(struct frame frame)
{
	return frame.word & FRAME_IN_KERNEL  ? FRAME_KERNEL :
	       frame.word & FRAME_IN_FILE    ? FRAME_FILE :
	       frame.word & FRAME_IN_RUNTIME ? FRAME_RUNTIME :
					       FRAME_ADDRESS;
}

/* ADDR is in the kernel or in user space. */
UNWIND_INLINE struct frame frame__at(__u64 addr)
{
	return (struct frame){ addr, 0 };
}

UNWIND_INLINE struct frame frame__in_file(__u32 number, __u32 file_off)
{
	return (struct frame){ FRAME_IN_FILE | (__u64)number << FRAME_FILE_SHIFT | file_off, 0 };
}

UNWIND_INLINE struct frame frame__in_runtime(__u32 runtime, __u64 value, __u64 detail)
{
	value &= (1ULL << FRAME_RUNTIME_SHIFT) - 1;
	return (struct frame){ FRAME_IN_RUNTIME | (__u64)runtime << FRAME_RUNTIME_SHIFT | value,
			       detail };
}

UNWIND_INLINE __u32 frame__file(struct frame frame)
{
	return frame.word >> FRAME_FILE_SHIFT & (FRAME_MAX_FILES - 1);
}

UNWIND_INLINE __u32 frame__runtime(struct frame frame)
{
	return frame.word >> FRAME_RUNTIME_SHIFT & (FRAME_MAX_RUNTIMES - 1);
}

UNWIND_INLINE int frame__is_address(struct frame frame)
{
	return frame__kind(frame) == FRAME_ADDRESS || frame__kind(frame) == FRAME_KERNEL;
}

/*
 * A chain of frame pointers that has gone astray can hold any word, so the kind alone is no proof.
 */
UNWIND_INLINE int frame__is_of_known_runtime(struct frame frame)
{
	return frame__kind(frame) == FRAME_RUNTIME && frame__runtime(frame) != RUNTIME_PERF_MAP &&
	       frame__runtime(frame) < NR_RUNTIMES;
}

/* The address, the offset in the file, or the runtime's value. */
UNWIND_INLINE __u64 frame__value(struct frame frame)
{
	switch (frame__kind(frame)) {
	case FRAME_FILE:
		return (__u32)frame.word;
	case FRAME_RUNTIME:
		return frame.word & ((1ULL << FRAME_RUNTIME_SHIFT) - 1);
	default:
		return frame.word;
	}
}

UNWIND_INLINE __u32 frame__nr_words(struct frame frame)
{
	return frame__kind(frame) == FRAME_RUNTIME ? 2 : 1;
}

/* The frame that starts at WORDS, of which NR are left. NR is not 0. */
UNWIND_INLINE struct frame frame__unpack(const __u64 *words, __u64 nr)
{
	struct frame frame = { words[0], 0 };

	if (frame__nr_words(frame) > 1 && nr > 1)
		frame.detail = words[1];
	return frame;
}

#endif
