/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_EXPR_PATH_H
#define PERF_BPF_PROBE_EXPR_PATH_H

/* X:path, for a descriptor or one of the kernel's structs. */

#include "probe/expr/place.h"

struct error *place__load_path(struct compiler *compiler, const struct place *place,
			       struct operand *value);

#endif
