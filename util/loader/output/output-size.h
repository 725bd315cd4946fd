/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OUTPUT_OUTPUT_SIZE_H
#define PERF_BPF_LOADER_OUTPUT_OUTPUT_SIZE_H

/*
 * A record of bpf_perf_event_output() does not say how many bytes the program wrote. The kernel
 * pads it to fill whole words, and leaves in the padding whatever the ring held before. Where the
 * sizes are constants in the programs' code, that padding can be told from data.
 */

#include "base/array.h"

struct bpf_loader;

/* Empty if some size is only known at run time. */
DEFINE_ARRAY(output_sizes, u32);

/* The programs must have been loaded. */
void output_sizes__init(struct output_sizes *sizes, const struct bpf_loader *loader);
/* How many bytes of a record of RAW_SIZE a program may have written. */
u32 output_sizes__written(const struct output_sizes *sizes, u32 raw_size);

#endif
