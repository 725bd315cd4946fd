/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_ARM64_CODE_UNWIND_FLOW_H
#define PERF_BPF_ARCH_ARM64_CODE_UNWIND_FLOW_H

/* Unwind rules from machine code alone. */

#include "arch/unwind.h"
#include "base/compiler.h"

/*
 * Returns a rule for each of the NR instructions at CODE, for the caller to free. One that could
 * not be found has the kind UNWIND_NO_RULE. With IS_FUNCTION, the first instruction is an entry.
 */
struct unwind_rule *arm64__derive_rules(const u8 *code, size_t nr, bool is_function);
/* Whether the functions there, if they save x30, also make x29 point to it. */
bool arm64__keeps_frame_records(const u8 *code, size_t nr);

#endif
