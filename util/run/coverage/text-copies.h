/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_COVERAGE_TEXT_COPIES_H
#define PERF_BPF_RUN_COVERAGE_TEXT_COPIES_H

/*
 * Some programs copy their own code to anonymous memory, to have it in huge pages. A breakpoint is
 * copied with it. The kernel does not know the copy as a uprobe, so a process that reaches it gets
 * SIGTRAP, even after the run has ended.
 */

#include "loader/probed-files.h"

/* Fails if the command asks a probed program to make such a copy. */
struct error *text_copies__check_command(const struct target *target,
					 const struct probed_files *files);

enum site_state {
	SITE_UNKNOWN, /* the memory cannot be read, or holds other code */
	SITE_PLAIN,   /* it is as in the file */
	SITE_TRAPS,
};

/* What process PID has at ADDR, where SITE should be. */
enum site_state site__read_state(const struct probe_site *site, pid_t pid, u64 addr);

struct trapping_site {
	const struct probe_site *site;
	u64 addr; /* in the process */
};
DEFINE_ARRAY(trapping_sites, struct trapping_site);

/* Puts the file's instructions back in place of those breakpoints. False if any is left. */
bool trapping_sites__restore(const struct trapping_sites *sites, pid_t pid);

#endif
