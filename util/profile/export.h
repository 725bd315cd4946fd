/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_EXPORT_H
#define PERF_BPF_PROFILE_EXPORT_H

/* The files of -o, whose names give their formats; "-" is folded stacks on stdout. */

#include "base/text.h"
#include "report/report.h"

/* Fails unless each has a known format, one that suits a comparison if IS_DIFF, and can be made. */
struct error *outputs__check(const struct strlist *paths, bool is_diff);
bool outputs__need_addresses(const struct strlist *paths);
/*
 * Tries them all, even if one fails; without any, prints the top functions. STAMP, unless NULL,
 * goes before each extension. BEFORE is NULL, or the profile that REPORT is compared with.
 */
struct error *outputs__write(const struct strlist *paths, const char *stamp,
			     const struct report *report, const struct report *before);

/* The time that a report covers. */
struct period {
	u64 start_ns, start_real_ns;
};

void period__begin(struct period *period);
bool period__has_lasted(const struct period *period, u64 length_ns);
/* Gives REPORT its times, begins the next period, and returns a stamp for the caller to free. */
char *period__end(struct period *period, struct report *report);

/* Reads folded stacks or pprof's format, compressed or not. */
struct error *outputs__read(const char *path, struct report *report);

#endif
