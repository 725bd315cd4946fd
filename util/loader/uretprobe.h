/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_URETPROBE_H
#define PERF_BPF_LOADER_URETPROBE_H

#include "loader/codegen/wrapping.h"
#include "loader/model/loader.h"

/* Whether the sites of its bundles must differ in their low bits, for struct call_starts. */
bool hook__maps_sites_to_calls(const struct hook *hook);
/*
 * Tells WRAPPING how the sites of its bundle see returns and know their calls. The caller closes
 * *STARTS_FD once the bundle's programs are loaded.
 */
struct error *hook__describe_returns(const struct hook *hook, struct wrapping *wrapping,
				     int *starts_fd);

/*
 * Linux 6.1 does not tell a program which function a uretprobe has returned from, but the task
 * holds its address. Unless FETCH has them already, gives it the reads that lead there.
 */
struct error *uretprobe__find_function(struct fetch *fetch);

bool hook__has_paired_sites(const struct hook *hook);

#endif
