/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_PROBED_FILES_H
#define PERF_BPF_LOADER_PROBED_FILES_H

/* Which files the uprobes of a run go on. */

#include "loader/detach.h"
#include "probe/model/probe-event.h"

/* Before any object is opened: a file's name then means every version of it that TARGET maps. */
void bpf_loader__set_target(struct bpf_loader *loader, const struct target *target);
/* Appends the processes whose hits count. Under -G, that is not all that there are. */
void target__list_observed(const struct target *target, struct pid_list *pids);

struct probed_site {
	const struct probe_site *site;
	const struct hook *hook;
};

/* One inode, by whatever names the probes came to it. */
struct probed_file {
	const struct probe_file *file;
	struct hook_list hooks; /* a return stands for its entry as well */
	ARRAY(struct probed_site) sites;
};

DEFINE_ARRAY(probed_files, struct probed_file);

/* Once the programs are resolved. */
void bpf_loader__list_files(const struct bpf_loader *loader, struct probed_files *files);
void probed_files__release(struct probed_files *files);
/* Whether every process of the target should have it: it is attached, and follows forks. */
bool hook__covers_target(const struct hook *hook, const struct target *target);
/* Whether any of its sites has the kernel's return probe on user code. */
bool hook__has_uretprobes(const struct hook *hook);
/* The label of a hook that sees only 64-bit system calls; or NULL. */
const char *bpf_loader__find_native_syscall(const struct bpf_loader *loader);

/*
 * Once the programs are loaded: keeps what FD has open until the probes are gone, however the run
 * ends. NUMBER is the caller's name for it.
 */
struct error *bpf_loader__hold_past_probes(const struct bpf_loader *loader, int fd, u32 number);
/* Lets go of it as soon as the probes that have been detached so far are gone. */
void bpf_loader__release_held(const struct bpf_loader *loader, u32 number);

#endif
