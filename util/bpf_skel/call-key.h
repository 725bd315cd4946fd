/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BPF_SKEL_CALL_KEY_H
#define PERF_BPF_BPF_SKEL_CALL_KEY_H

#include <linux/types.h>

/* The key of a call that is under way; see loader/shared/call.h. */
struct call_key {
	__u64 pid_tgid, sp;
	__u64 function; /* or 0, where no two calls can share the others */
	__u64 context;  /* a hash; or 0 */
};

#endif
