/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_CORE_RECORDS_H
#define PERF_BPF_LOADER_IMAGE_CORE_RECORDS_H

/* The CO-RE relocations in an image: reading them, and carrying one out in libbpf's place. */

#include "loader/image/core-access.h"
#include "loader/image/image.h"

struct core_record {
	size_t section; /* that holds the instruction */
	struct bpf_core_relo relo;
	struct core_access access;
	bool is_done;

	u32 section_name_off;
	size_t position; /* in .BTF.ext */
};

struct core_records {
	struct btf *btf; /* NULL if there are none */
	ARRAY(struct core_record) list;
	u32 record_size;
};

/* Finds none in an object that is damaged, which is for libbpf to report. */
void core_records__read(struct core_records *records, const struct image *image);
void core_records__release(struct core_records *records);

bool core_record__is_in(const struct core_record *record, const struct image_program *program);
struct error *core_record__patch(struct core_record *record, const struct image *image, u64 value);
/* Makes the instruction one that the verifier refuses if it can be reached. */
void core_record__poison(struct core_record *record, const struct image *image);
/* Takes those that are done out of the image, so that libbpf sees only the rest. */
void core_records__drop_done(const struct core_records *records, const struct image *image);

#endif
