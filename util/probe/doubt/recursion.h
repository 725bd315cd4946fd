/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_RECURSION_H
#define PERF_BPF_PROBE_DOUBT_RECURSION_H

#include "probe/code/body.h"

/* Whether COPY looks as if the compiler has made a loop of a call of itself. */
bool body__may_recurse_by_loop(struct body *body, struct copy *copy);

#endif
