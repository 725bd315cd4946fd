/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_DATA_BUILD_ID_CACHE_H
#define PERF_BPF_DATA_BUILD_ID_CACHE_H

/*
 * perf's store of sampled files, $PERF_BUILDID_DIR or ~/.debug. It keeps a recording readable
 * after those files change, and it is what perf archive packs. A failure is only logged.
 */

#include "symbol/elf-file.h"

/* NAME is what the recording calls the file; KIND is "elf", "kallsyms" or "vdso". */
void build_id_cache__add_file(const struct build_id *id, const char *name, const char *kind,
			      int fd);
void build_id_cache__add_image(const struct build_id *id, const char *name, const char *kind,
			       const void *image, size_t size);

#endif
