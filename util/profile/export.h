/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_EXPORT_H
#define PERF_BPF_PROFILE_EXPORT_H

/* The files of -o, whose names give their formats; "-" is folded stacks on stdout. */

#include "base/text.h"
#include "report/report.h"

/* Fails unless each has a known format, one that suits a comparison if IS_DIFF, and can be made. */
struct error *export__check(const struct strlist *paths, bool is_diff);
bool export__knows_format(const char *path);
bool export__needs_addresses(const struct strlist *paths);
/*
 * Tries them all, even if one fails; without any, prints the top functions. STAMP, unless NULL,
 * goes before each extension. BEFORE is NULL, or the profile that REPORT is compared with.
 */
struct error *export__write(const struct strlist *paths, const char *stamp,
			    const struct report *report, const struct report *before);
/* Writes the comparison of two saved profiles. */
struct error *export__compare(const struct strlist *paths, const char *before_path,
			      const char *after_path);

#endif
