/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_PERF_BPF_H
#define PERF_BPF_INCLUDE_PERF_BPF_H

/*
 * All that most programs need: the kernel's integer types, struct pt_regs, and libbpf's helpers
 * and macros. For the kernel's own structs, include "vmlinux.h" first.
 */

#ifndef __VMLINUX_H__
#include <uapi/linux/bpf.h>

#include <linux/ptrace.h>
#endif

#include <bpf/bpf_helpers.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

/*
 * Reads an integer member of a user program's struct, whatever its width and sign are there, even
 * as a bit-field. Gives 0 if the memory cannot be read.
 */
#define BPF_CORE_READ_USER_INT(pointer, member)                                       \
	({                                                                            \
		typeof(pointer) _from = (pointer);                                    \
		unsigned long long _word = 0;                                         \
		bpf_probe_read_user(&_word, __CORE_RELO(_from, member, BYTE_SIZE),    \
				    (const char *)_from +                             \
					    __CORE_RELO(_from, member, BYTE_OFFSET)); \
		_word <<= __CORE_RELO(_from, member, LSHIFT_U64);                     \
		__CORE_RELO(_from, member, SIGNED) ?                                  \
			(long long)_word >> __CORE_RELO(_from, member, RSHIFT_U64) :  \
			(long long)(_word >> __CORE_RELO(_from, member, RSHIFT_U64)); \
	})

/* LICENSE("GPL"); The kernel lets only programs with a GPL-compatible licence read memory. */
#define LICENSE(text) char _license[] SEC("license") = text

#endif
