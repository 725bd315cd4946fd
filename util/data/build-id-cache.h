/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_BUILD_ID_CACHE_H
#define PERF_BPF_DATA_BUILD_ID_CACHE_H

/*
 * perf's store of sampled files, $PERF_BUILDID_DIR or ~/.debug. It keeps a recording readable
 * after those files change, and it is what perf archive packs. A failure is only logged.
 */

#include "base/compiler.h"

#define BUILD_ID_MAX_SIZE 20

struct build_id {
	u8 bytes[BUILD_ID_MAX_SIZE];
	size_t size;
};

/* NAME is what the recording calls the file; KIND is "elf", "kallsyms" or "vdso". */
void build_id_cache__add_file(const struct build_id *id, const char *name, const char *kind,
			      const char *source);
void build_id_cache__add_image(const struct build_id *id, const char *name, const char *kind,
			       const void *image, size_t size);

#endif
