/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_OPTS_H
#define PERF_BPF_LOADER_MODEL_OPTS_H

#include <sys/types.h>

#include "loader/shared/aggregate.h"

struct bpf_loader_opts {
	const char *clang_path, *clang_opt, *vmlinux; /* or NULL */
	const char *command;                          /* the program that is the target; or NULL */
	pid_t pid; /* file names mean what they mean to this process; or 0 */
	/*
	 * Another perf opens the tracefs events, so only the kernel's own samples will do. If it is
	 * the target's command, the programs run for what it starts, and not for itself.
	 */
	bool kernel_samples_only;
	struct aggregate_opts aggregate;
	bool adds_syscall_texts; /* to the copies of records: see tracepoint_layout__add_texts() */
	bool capture_printk;     /* as BPF output, to the event named below */
};

#define BPF_LOADER_PRINTK_EVENT "bpf_printk"

#endif
