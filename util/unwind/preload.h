/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_UNWIND_PRELOAD_H
#define PERF_BPF_UNWIND_PRELOAD_H

/* Loads the tables that a command is likely to need, before it starts. */

#include "unwind/table-maps.h"

/* NAME is looked up in $PATH. A wrong guess costs only time: files are matched by their inodes. */
void preload_command(struct table_maps *maps, const char *name);

#endif
