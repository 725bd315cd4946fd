/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_LIBRARY_NAME_H
#define PERF_BPF_SYMBOL_LIBRARY_NAME_H

/* The file names of shared libraries, without their directories. */

#include "base/compiler.h"

/*
 * Whether NAME, such as "z", "libz", "libz.so" or "libz.so.1", could be meant for FILE, such as
 * "libz.so.1.2.13", "libz-1.2.so" or a Python wheel's "libz-a147dcb0.so.1".
 */
bool library_name__matches(const char *name, const char *file);
/* Whether two file names are equal, or those of two versions of one library. */
bool library_name__is_version(const char *a, const char *b);

#endif
