/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_BASE_BTF_H
#define PERF_BPF_BASE_BTF_H

/* Additions to libbpf's BTF interface. */

#include <bpf/btf.h>

#include "base/alloc.h"

DEFINE_CLEANUP(btf__free, struct btf)

/* The type without its typedefs and qualifiers; void if there is none. */
static inline const struct btf_type *btf__plain_type(const struct btf *btf, u32 id)
{
	int resolved = btf__resolve_type(btf, id);

	return btf__type_by_id(btf, max(resolved, 0));
}

#endif
