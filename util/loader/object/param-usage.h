/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_PARAM_USAGE_H
#define PERF_BPF_LOADER_OBJECT_PARAM_USAGE_H

/* BTF lists the parameters that a program declares. Only its code tells which of them it uses. */

#include "loader/asm/insn.h"
#include "loader/image/image.h"

/* Whether it, or a function that it calls, reads what is in REG at its entry. */
bool image_program__uses(const struct image_program *program, const struct image *image,
			 enum insn_reg reg);

#endif
