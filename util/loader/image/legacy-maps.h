/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_LEGACY_MAPS_H
#define PERF_BPF_LOADER_IMAGE_LEGACY_MAPS_H

/* Maps defined by plain structs in a section "maps", which libbpf no longer reads. */

#include <linux/bpf.h>

#include "loader/image/image.h"

/* Lists the maps, and turns the relocations that refer to them into numbered loads. */
struct error *legacy_maps__extract(struct image *image);
struct error *legacy_maps__create(struct image *image);
/* Puts the created maps' descriptors in the numbered loads. */
void legacy_maps__link(const struct image *image, struct bpf_insn *insns, size_t nr);

#endif
