/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_LABELS_H
#define PERF_BPF_BPF_SKEL_LABELS_H

/*
 * Labels say whose a stack is. Stacks with different labels are counted apart in the kernel, and
 * each label reaches the outputs under the name of its member. stacks.bpf.c fills them in.
 */

#include <linux/types.h>

/* TEXT(name, size) need not end with a NUL, and its size is a multiple of 8. NUMBER(name). */
#define STACK_LABELS(TEXT, NUMBER) TEXT(comm, 16)

#define STACK_LABEL_TEXT_MEMBER(name, size) char name[size];
#define STACK_LABEL_NUMBER_MEMBER(name) __u64 name;

struct stack_labels {
	STACK_LABELS(STACK_LABEL_TEXT_MEMBER, STACK_LABEL_NUMBER_MEMBER)
} __attribute__((aligned(8)));

#define STACK_LABEL_INDEX(name, ...) LABEL_##name,

enum stack_label {
	STACK_LABELS(STACK_LABEL_INDEX, STACK_LABEL_INDEX) NR_STACK_LABELS
};

#endif
