/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_RUN_FILE_SINK_H
#define PERF_BPF_RUN_FILE_SINK_H

/* The sink that writes perf.data, or a series of such files. */

#include "data/writer.h"
#include "run/sink.h"

struct file_sink_opts {
	struct data_opts data;
	bool timestamp; /* a finished file is renamed to PATH.TIMESTAMP */
	u64 max_files;  /* of a series, keep only the newest; 0 keeps all */
};

struct sink *file_sink__new(const struct file_sink_opts *opts);

#endif
