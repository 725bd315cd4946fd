/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_TASK_VALUE_H
#define PERF_BPF_PROBE_EXPR_TASK_VALUE_H

/* $pid, $cgroup, $errno and their like. */

#include "probe/expr/compiler.h"

/* VALUE starts zeroed. */
struct error *task_value__load(enum task_value which, const struct expr_site *at,
			       struct operand *value);

#endif
