/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_SCOPE_H
#define PERF_BPF_BPF_SKEL_SCOPE_H

/* What scope.bpf.c shares with the loader and its prologues. */

#include <linux/types.h>

/* The kernel's highest limit on thread ids. */
#define SCOPE_NR_TIDS (1 << 22)

/* A byte for each thread id of the outermost PID namespace. */
enum scope_mark {
	SCOPE_OUTSIDE,
	SCOPE_LAUNCHER, /* another perf, which is not the target but starts it */
	SCOPE_WAITING,  /* its child, until that calls exec */
	SCOPE_DESCENDANT,
	SCOPE_NAMED, /* a thread that the events were opened on */
};

/* These two of enum gate, for the program that opens it. */
#define SCOPE_GATE_ON_AT_EXEC 2
#define SCOPE_GATE_ON 3

/* The target's tasks from which the kernel took the events, at the exec of a set-ID program. */
struct scope_escapes {
	__u32 least_mark; /* of a task that has events */
	__u32 pid_level;  /* of our PID namespace */
	__u32 nr;
	__u32 first_pid;
	char first_comm[16];
};

/* The one value of the map of marks. */
struct scope_memory {
	__u8 marks[SCOPE_NR_TIDS];
	struct scope_escapes escapes;
};

struct scope_tid {
	__u32 ours, outermost;
};

#endif
