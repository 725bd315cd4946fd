/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_ASM_VERIFIER_LOG_H
#define PERF_BPF_LOADER_ASM_VERIFIER_LOG_H

#include <bpf/btf.h>

#include "loader/asm/splice.h"

/* Turns the log of a refusal of CODE into its reason and source line. BTF may be NULL. */
struct error *verifier_log__explain(const char *log, const struct code *code,
				    const struct btf *btf);

#endif
