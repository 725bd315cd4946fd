/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_ALTERNATIVES_H
#define PERF_BPF_LOADER_OBJECT_ALTERNATIVES_H

/*
 * Many objects hold two programs for one place, such as an fentry and a kprobe for older kernels,
 * and their own loader picks one. Run together, they count everything twice.
 */

#include "loader/model/object.h"

/* With its hooks resolved: warns of such programs, and names the terms that turn one kind off. */
void object__warn_of_alternatives(const struct object *object);

#endif
