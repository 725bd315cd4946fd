/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_BPF_BPF_HELPERS_H
#define PERF_BPF_INCLUDE_BPF_BPF_HELPERS_H

/* Wraps libbpf's header, hiding the few helpers that <bpf.h> or <unistd.h> has declared. */

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

#ifdef PERF_BPF_INCLUDE_BPF_H
#define bpf_map_lookup_elem libbpf_map_lookup_elem
#define bpf_map_update_elem libbpf_map_update_elem
#define bpf_tail_call libbpf_tail_call
#endif
#ifdef PERF_BPF_INCLUDE_UNISTD_H
#define bpf_get_current_pid_tgid libbpf_get_current_pid_tgid
#endif

#include_next <bpf/bpf_helpers.h>

#undef bpf_map_lookup_elem
#undef bpf_map_update_elem
#undef bpf_tail_call
#undef bpf_get_current_pid_tgid

#include "../perf-bpf-newer/helpers.h"

#endif
