/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_USER_CORE_H
#define PERF_BPF_LOADER_IMAGE_USER_CORE_H

/* CO-RE for user programs: relocates accesses to their types from their DWARF. */

#include "loader/image/image.h"
#include "probe/model/probe-event.h"
#include "probe/resolver.h"

/* For a prepared image, before libbpf opens it. The kernel's types are left to libbpf. */
struct error *user_core__relocate(const struct image *image, const char *exec,
				  struct probe_resolver *resolver);

#endif
