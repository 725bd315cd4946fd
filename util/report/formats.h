/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_FORMATS_H
#define PERF_BPF_REPORT_FORMATS_H

/* The forms that a profile is written in and read from. The caller checks OUT for errors. */

#include <stdio.h>

#include "base/strbuf.h"
#include "report/report.h"

/* Where there is BEFORE, it is NULL or the profile that REPORT is compared with. */
void folded__write(const struct report *report, const struct report *before, FILE *out);
void svg__write(const struct report *report, const struct report *before, FILE *out);
void html__write(const struct report *report, const struct report *before, FILE *out);
void top__write(const struct report *report, const struct report *before, FILE *out);
void top__write_stacks(const struct report *report, FILE *out);
void pprof__write(const struct report *report, FILE *out);

/* These add to REPORT. TEXT is changed. */
struct error *folded__read(struct report *report, struct strbuf *text);
struct error *pprof__read(struct report *report, const struct strbuf *message);

#endif
