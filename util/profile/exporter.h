/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_EXPORTER_H
#define PERF_BPF_PROFILE_EXPORTER_H

/* One format that -o can write. The table in profile/export.c lists them all. */

#include <stdio.h>

#include "base/error.h"
#include "report/report.h"

struct exporter {
	const char *extension;
	bool holds_comparison;
	bool needs_addresses; /* each address must be a frame of its own */

	/*
	 * It has one of these two. BEFORE is NULL, or the profile that REPORT is compared with.
	 * The caller checks OUT for errors, and gives the file its name once it is whole.
	 */
	void (*print)(const struct report *report, const struct report *before, FILE *out);
	struct error *(*write)(const struct report *report, const char *path);
};

#endif
