// SPDX-License-Identifier: GPL-2.0-only
/* A seed: both kinds of map, relocations of each sort, and arguments by name. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

enum kind {
	PLAIN,
	URGENT
};

struct request___user {
	long id, spare[3];
	unsigned int flags : 3;
	union {
		enum kind kind;
		float weight;
	};
	char name[8];
} __attribute__((preserve_access_index));

struct perf_hist {
	__u64 slots[4];
};

struct args {
	struct request___user *r;
	int n, err;
	char text[16];
};

struct {
	unsigned int type, key_size, value_size, max_entries;
} old SEC("maps") = { BPF_MAP_TYPE_ARRAY, 4, 8, 1 };

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4);
	__type(key, int);
	__type(value, struct perf_hist);
} sizes SEC(".maps");

SEC("exec=./program;handle r n")
int handle(void *ctx __attribute__((unused)), struct args *args)
{
	struct request___user *r = args->r;

	return bpf_map_lookup_elem(&old, &args->n) && bpf_map_lookup_elem(&sizes, &args->n) &&
	       r->spare[1] + r->kind + bpf_core_field_size(r->name) +
		       bpf_core_type_size(struct request___user) +
		       bpf_core_enum_value(enum kind, URGENT) +
		       BPF_CORE_READ_BITFIELD_PROBED(r, flags);
}

char _license[] SEC("license") = "GPL";
