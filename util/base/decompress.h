/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_DECOMPRESS_H
#define PERF_BPF_BASE_DECOMPRESS_H

/* Whole gzip, xz and zstd streams in memory. */

#include "base/error.h"
#include "base/strbuf.h"

/* Whether DATA starts as one of the three does. */
bool decompress__recognises(const void *data, size_t size);
/* Appends the content to OUT; fails with EFBIG past MAX_SIZE. */
struct error *decompress(const void *data, size_t size, size_t max_size, struct strbuf *out);

#endif
