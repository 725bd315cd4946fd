/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_PROBE_LIST_OUTPUT_H
#define PERF_BPF_PROBE_LIST_OUTPUT_H

/* Printing text that came from a binary, which may hold anything. */

#include "base/json.h"

/* One line, with control characters escaped. */
void list__print(const char *fmt, ...) __printf(1, 2);
void list__print_json(struct json_object *value);

#endif
