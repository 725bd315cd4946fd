/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_IMAGE_RENAME_H
#define PERF_BPF_LOADER_IMAGE_IMAGE_RENAME_H

#include "loader/image/image.h"

/* Gives each section its name in NEW_NAMES, unless that is empty; in the BTF too. */
struct error *image__rename(struct image *image, const struct strlist *new_names);

#endif
