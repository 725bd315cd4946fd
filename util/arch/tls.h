/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_ARCH_TLS_H
#define PERF_BPF_ARCH_TLS_H

/* Thread-local variables of user programs. */

#include "arch/insn.h"

/* A variable is at the thread pointer + `offset`, + the word at the address `slot` unless that is
 * 0. */
struct tls_place {
	s64 offset;
	u64 slot;
};

/* The member of the kernel's struct task_struct that has the thread pointer; or NULL. */
const char *arch__thread_pointer_member(void);
/* False unless all that the function CODE does is to return the address of such a variable. */
bool arch__decode_tls_getter(struct code_span code, struct tls_place *place);

#endif
