/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_LOADER_OBJECT_CTX_USAGE_H
#define PERF_BPF_LOADER_OBJECT_CTX_USAGE_H

#include "loader/model/loader.h"

/* Lets entry probes move to cheaper instructions, where programs and samples cannot tell. */
struct error *bpf_loader__move_probes(struct bpf_loader *loader);
/* Ask before libbpf has relocated it. */
bool program__may_read_ip(const struct program *program);

/* What one instruction of a program's main function does with the context. */
enum ctx_access {
	CTX_UNTOUCHED, /* or only given to a helper */
	CTX_PASSED_ON, /* to a subprogram, to memory, or into a sum */
	CTX_READ,      /* it loads a member, or takes a member's address */
};

/* One for each instruction. The caller frees the result. */
enum ctx_access *ctx_access__list(const struct bpf_insn *insns, size_t nr);

#endif
