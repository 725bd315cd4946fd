/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TRACE_PRINTER_H
#define PERF_BPF_TRACE_PRINTER_H

/* The sink that prints samples as they come, in time order. */

#include "run/sink.h"

struct printer_opts {
	const char *path; /* "-" is stdout */
	bool json;
	bool absolute_times; /* as the clock has them, not from the start of the run */
	bool time_of_day;
	const struct aggregate_opts *aggregate;
	u64 interval_ms; /* between tables; 0 for one at the end */
};

struct sink *printer__new(const struct printer_opts *opts);

#endif
