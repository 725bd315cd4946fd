/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_KERNEL_PRIVILEGE_H
#define PERF_BPF_KERNEL_PRIVILEGE_H

/* Explains the kernel's refusals: missing capabilities, sysctls, lockdown and resource limits. */

#include "base/error.h"

enum privilege_use {
	PRIVILEGE_BPF,
	PRIVILEGE_PERF_EVENTS,
	PRIVILEGE_TRACEFS,
};

/* If ERR is a refusal (EPERM or EACCES), adds the obstacle and its remedy as a hint. */
struct error *privilege__explain(struct error *err, enum privilege_use use) __must_check;
/* For a skeleton that libbpf could not load, which hides why the kernel's BTF was unreadable. */
struct error *privilege__explain_skeleton(struct error *err) __must_check;
/* For a run's last error: says so if the kernel is too old, or descriptors have run out. */
struct error *privilege__explain_limit(struct error *err) __must_check;
/*
 * Whether the call that tried a feature and returned FD succeeded. A lack of descriptors or memory
 * says nothing of the feature, and goes to error__defer(). Leaves errno alone.
 */
bool privilege__trial_passed(int fd);
/* Why /proc/kallsyms shows no addresses. */
const char *privilege__why_no_addresses(void);
/* Raises the soft limit on descriptors to the hard one. */
void privilege__raise_fd_limit(void);
/* In a child that is about to run the user's command: undoes the above. */
void privilege__restore_fd_limit(void);

#endif
