/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_TOO_OLD_H
#define PERF_BPF_KERNEL_TOO_OLD_H

/*
 * A kernel before Linux 6.1 fails a run at whichever step first needs something newer, mostly with
 * a bare EINVAL. These are for after a failure, so a run that works pays nothing for them.
 */

#include "base/error.h"

/* Tries features, not the version: distributions backport them. False if it may not try. */
bool kernel__is_too_old(void);
/* Replaces ERR with an error that names the kernel, and quotes ERR. */
struct error *kernel__blame_age(struct error *err) __must_check;

#endif
