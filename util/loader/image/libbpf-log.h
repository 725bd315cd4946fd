/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_LIBBPF_LOG_H
#define PERF_BPF_LOADER_IMAGE_LIBBPF_LOG_H

/* libbpf says why it failed only in its messages. These catch them; -v shows them all. */

#include "loader/image/image.h"

void libbpf_log__begin(void);
/* An error from errno and the first warnings since, with IMAGE's sections under their own names. */
struct error *libbpf_log__error(const struct image *image, const char *what);

#endif
