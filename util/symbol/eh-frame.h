/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_SYMBOL_EH_FRAME_H
#define PERF_BPF_SYMBOL_EH_FRAME_H

/* A stripped file still lists its functions for the unwinder, in .eh_frame_hdr. */

#include "symbol/elf-file.h"

/* The bounds of the function that holds ADDR. False if the file does not give them. */
bool eh_frame__function_at(const struct elf_file *file, u64 addr, u64 *start, u64 *size);

#endif
