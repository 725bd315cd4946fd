/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_IMAGE_BTF_EXT_H
#define PERF_BPF_LOADER_IMAGE_BTF_EXT_H

/*
 * The layout of the section .BTF.ext. It has a table for each kind of record: functions, lines and
 * CO-RE relocations. A table starts with the size of its records, as 32 bits. For each ELF section
 * it then has a struct btf_ext_section, followed by that section's records.
 */

#include "base/compiler.h"

struct btf_ext_table {
	u32 offset, len; /* in bytes; the offset counts from the end of the header */
};

struct btf_ext_header {
	u16 magic;
	u8 version, flags;
	u32 size; /* of this header, which may have fewer or more tables than these */
	struct btf_ext_table functions, lines, core;
};

struct btf_ext_section {
	u32 name_off, nr_records;
};

#endif
