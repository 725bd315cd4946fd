/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_OTHER_ABI_H
#define PERF_BPF_ARCH_OTHER_ABI_H

/* Recognises, by its code alone, a function that an attribute gave another calling convention. */

#include "base/compiler.h"

/* The parts of a warning. */
struct other_abi {
	const char *doubt;    /* for all such functions together */
	const char *function; /* what one is, with its article */
	const char *arg_regs; /* where its arguments are */
};

/* NULL unless the function whose code is at CODE shows signs of one. */
const struct other_abi *arch__guess_other_abi(const u8 *code, size_t size);

#endif
