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
/*
 * Whether a program sets the thread pointer without telling the kernel, which then updates that
 * member only at a context switch. If so, the C library must have its data right below the pointer.
 */
bool arch__thread_pointer_may_be_stale(void);
/* False unless all that the function CODE does is to return the address of such a variable. */
bool arch__decode_tls_getter(struct code_span code, struct tls_place *place);

/* For that decoder: what a register holds. A zeroed one is not known. */
struct tls_sum {
	bool is_known, has_thread_pointer;
	struct tls_place place;
};

static inline struct tls_sum tls_sum__constant(s64 value)
{
	return (struct tls_sum){ .is_known = true, .place.offset = value };
}

static inline struct tls_sum tls_sum__add(struct tls_sum a, struct tls_sum b)
{
	return (struct tls_sum){
		.is_known = a.is_known && b.is_known && !(a.place.slot && b.place.slot) &&
			    !(a.has_thread_pointer && b.has_thread_pointer),
		.has_thread_pointer = a.has_thread_pointer || b.has_thread_pointer,
		.place = { (s64)((u64)a.place.offset + b.place.offset),
			   a.place.slot | b.place.slot },
	};
}

#endif
