/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_OUTLINE_H
#define PERF_BPF_REPORT_OUTLINE_H

/* One profile, or two to compare, merged by name and laid out in the order of a flame graph. */

#include "report/report.h"

struct outline_row {
	u32 name;  /* an index into names->frames */
	u32 depth; /* 0 for a task's name */
	u64 self, total;
	u64 self_before, total_before;
};

struct outline {
	struct report *names;
	ARRAY(struct outline_row) rows; /* each before its children, and those sorted by name */
	u64 total, total_before;
	bool is_diff;
};

#define OUTLINE(name) __cleanup(outline__release) struct outline name = { 0 }

/* BEFORE may be NULL. A semicolon in a name becomes \x3b, as it is in a folded file. */
void outline__build(struct outline *outline, const struct report *report,
		    const struct report *before);
void outline__release(struct outline *outline);

static inline const char *outline__name(const struct outline *outline, u32 name)
{
	return outline->names->frames.v[name].name;
}

#endif
