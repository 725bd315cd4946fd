/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_MODEL_HOOK_LIST_H
#define PERF_BPF_LOADER_MODEL_HOOK_LIST_H

#include "base/array.h"

struct hook;

DEFINE_ARRAY(hook_list, struct hook *);

#endif
