/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_COMPILE_VMLINUX_HEADER_H
#define PERF_BPF_LOADER_COMPILE_VMLINUX_HEADER_H

/* vmlinux.h: the running kernel's types as C, made from its BTF once for each kernel. */

#include "base/error.h"

struct vmlinux_header {
	char *dir;      /* the directory that holds vmlinux.h; NULL until it is provided */
	bool temporary; /* there is no usable cache, so the directory goes with this struct */
};

struct error *vmlinux_header__provide(struct vmlinux_header *header);
void vmlinux_header__release(struct vmlinux_header *header);

#endif
