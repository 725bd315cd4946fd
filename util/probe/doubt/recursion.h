/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_DOUBT_RECURSION_H
#define PERF_BPF_PROBE_DOUBT_RECURSION_H

#include "probe/code/body.h"

/* Whether INSTANCE looks as if the compiler has made a loop of a call of itself. */
bool recursion__may_be_loop(struct body *body, struct instance *instance);

#endif
