/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_URETPROBE_H
#define PERF_BPF_LOADER_URETPROBE_H

#include "loader/codegen/wrapper.h"
#include "loader/model.h"

/* Whether the sites of its bundles must differ in their low bits, for struct call_starts. */
bool hook__maps_sites_to_calls(const struct hook *hook);
/*
 * Tells WRAPPING how the sites of its bundle see returns and know their calls. The caller closes
 * *STARTS_FD once the bundle's programs are loaded.
 */
struct error *hook__plan_returns(const struct hook *hook, struct wrapping *wrapping,
				 int *starts_fd);

/*
 * Linux 6.1 does not tell a program which function a uretprobe has returned from, but the task
 * holds its address. Unless FETCH has them already, gives it the reads that lead there.
 */
struct error *uretprobe__find_function(struct fetch *fetch);

/* A program for every uretprobe's event, which notices when calls nest too deeply to be seen. */
struct nesting_bpf;

/* Returns NULL, with a warning, if it cannot be loaded. */
struct nesting_bpf *uretprobe__watch_nesting(void);
int uretprobe__nesting_prog_fd(const struct nesting_bpf *watch, bool for_link);
/* Warns if they have, and frees WATCH, which may be NULL. */
void uretprobe__report_nesting(struct nesting_bpf *watch);

struct forks_bpf;

/* If HOOK has paired sites, a child is given the calls that are under way in its parent. */
struct error *hook__follow_forks(struct hook *hook);
void uretprobe__leave_forks(struct forks_bpf *forks);
bool hook__has_paired_sites(const struct hook *hook);

#endif
