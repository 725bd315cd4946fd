/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROFILE_PERF_DATA_H
#define PERF_BPF_PROFILE_PERF_DATA_H

/* A report as perf.data: the periods of a stack's samples add up to its weight. */

#include "report/report.h"

/* The report's frames must have their addresses. */
struct error *perf_data__write(const struct report *report, const char *path);

#endif
