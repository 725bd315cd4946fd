/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_PATH_H
#define PERF_BPF_PROBE_EXPR_PATH_H

/* X:path, for a descriptor or one of the kernel's structs. */

#include "probe/expr/place.h"

/* IS_RESULT: it is what a function or a system call has returned. */
struct error *place__load_path(struct compiler *compiler, const struct place *place, bool is_result,
			       struct operand *value);

#endif
