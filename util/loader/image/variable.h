/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_VARIABLE_H
#define PERF_BPF_LOADER_IMAGE_VARIABLE_H

#include <bpf/libbpf.h>

#include "base/error.h"

/* Gives a global integer, boolean, enum or char array of an object its first value, from text. */
struct error *variable__set(struct bpf_object *object, const char *name, const char *value);

#endif
