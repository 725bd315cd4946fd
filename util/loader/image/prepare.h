/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_PREPARE_H
#define PERF_BPF_LOADER_IMAGE_PREPARE_H

#include "loader/image/image.h"

/* Reads the file in the image's `bytes`, and changes it so that libbpf accepts it. */
struct error *image__prepare(struct image *image);

#endif
