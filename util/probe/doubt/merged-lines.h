/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_MERGED_LINES_H
#define PERF_BPF_PROBE_DOUBT_MERGED_LINES_H

/* Whether gcc's is_stmt rows come in an order in which the source could have run. */

#include "probe/code/body.h"

/*
 * LINE is a row of INSTANCE, in the file PATH. Returns a doubt about all its is_stmt rows, or NULL.
 */
const char *merged_lines__doubt(struct body *body, const struct body_instance *instance,
				const char *path, const struct line_row *line);

#endif
