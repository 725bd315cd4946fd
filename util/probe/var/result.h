/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_VAR_RESULT_H
#define PERF_BPF_PROBE_VAR_RESULT_H

/* Where a function's result is when it returns. */

#include "probe/var/location.h"

/* Returns the result's type, whose tag is 0 if there is none. */
struct type location__init_result(struct location *place, struct site_frame *frame);

#endif
