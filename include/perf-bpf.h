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

/* LICENSE("GPL"); The kernel lets only programs with a GPL-compatible licence read memory. */
#define LICENSE(text) char _license[] SEC("license") = text

#endif
