/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SELFTEST_PROGRAMS_H
#define PERF_BPF_SELFTEST_PROGRAMS_H

/* The programs of util/selftest/programs/, as source and compiled. */

#include "base/compiler.h"

struct embedded_file {
	size_t size;
	char data[]; /* followed by a NUL */
};

extern const struct embedded_file flip_source, flip_object, flip_libc_object;
extern const struct embedded_file seek_source, seek_object, seek_libc_object;
extern const struct embedded_file no_map_source, no_map_object;

#endif
