/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_INCLUDE_BPF_H
#define PERF_BPF_INCLUDE_BPF_H

/* The names that programs written for perf 4.4 to 6.5 expect. New ones use <perf-bpf.h>. */

#ifndef __VMLINUX_H__
#include <uapi/linux/bpf.h>
#endif

#ifndef SEC
#define SEC(name) __attribute__((section(name), used))
#endif

/* int probe(vfs_read, count)(void *ctx, int err, long count) { ... } */
#define probe(function, args) SEC(#function "=" #function " " #args) function

/* int syscall_enter(openat)(void *args) { ... } */
#define syscall_enter(call) SEC("syscalls:sys_enter_" #call) syscall_enter_##call
#define syscall_exit(call) SEC("syscalls:sys_exit_" #call) syscall_exit_##call

/* license(GPL); */
#define license(id)                           \
	char _license[] SEC("license") = #id; \
	int _version SEC("version") = LINUX_VERSION_CODE

/* The kernel has a struct bpf_map of its own. */
#if defined(__VMLINUX_H__) || defined(_LINUX_BPF_H)
#define PERF_BPF_MAP_DEF struct perf_bpf_map_def
#else
#define PERF_BPF_MAP_DEF struct bpf_map
#endif

PERF_BPF_MAP_DEF
{
	unsigned int type, key_size, value_size, max_entries;
	unsigned int map_flags, inner_map_idx, numa_node;
};

/* bpf_map(counts, HASH, int, long, 1024); */
#define bpf_map(map, kind, key_type, value_type, size)                              \
	PERF_BPF_MAP_DEF map SEC("maps") = { BPF_MAP_TYPE_##kind, sizeof(key_type), \
					     sizeof(value_type), size }

#define pid_map(map, value_type) bpf_map(map, HASH, pid_t, value_type, 64)

/* Old programs declare any other helper themselves, so declaring more here would clash. */
#define PERF_BPF_HELPER(result, name, id, ...) \
	static result (*const name)(__VA_ARGS__) __attribute__((unused)) = (void *)BPF_FUNC_##id

#ifndef __BPF_HELPERS__
PERF_BPF_HELPER(void *, bpf_map_lookup_elem, map_lookup_elem, void *map, const void *key);
PERF_BPF_HELPER(int, bpf_map_update_elem, map_update_elem, void *map, const void *key,
		const void *value, __u64 flags);
PERF_BPF_HELPER(void, bpf_tail_call, tail_call, void *ctx, void *map, __u32 index);
#endif
PERF_BPF_HELPER(int, probe_read, probe_read, void *to, __u32 size, const void *from);
PERF_BPF_HELPER(int, probe_read_str, probe_read_str, void *to, __u32 size, const void *from);
PERF_BPF_HELPER(int, perf_event_output, perf_event_output, void *ctx, void *map, __u64 flags,
		const void *data, __u64 size);

#endif
