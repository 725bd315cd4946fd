/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_FOREIGN_REGS_H
#define PERF_BPF_LOADER_OBJECT_FOREIGN_REGS_H

#include "loader/image/image.h"

/*
 * Fails if a program that is to be loaded reads registers where another architecture saves them.
 * Call it before any relocation. NAME is the object's, for a warning.
 */
struct error *foreign_regs__check(const struct image *image, const char *name);

#endif
