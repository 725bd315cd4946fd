/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_REPORT_READ_H
#define PERF_BPF_REPORT_READ_H

#include "base/error.h"
#include "report/report.h"

/* Adds a file of folded stacks or in pprof's format, compressed or not, to REPORT. */
struct error *report__read(struct report *report, const char *path);

#endif
