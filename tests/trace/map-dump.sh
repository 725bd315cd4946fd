#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='--map-dump: maps and variables by their types'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_setup '
	build_workload w -fno-omit-frame-pointer -fno-optimize-sibling-calls <<-\EOF &&
	#define _GNU_SOURCE
	#include <sched.h>
	#include <unistd.h>
	__attribute__((noipa)) void f(long n) { }
	__attribute__((noipa, optimize("O0"))) void often(long n) { f(n); }
	__attribute__((noipa, optimize("O0"))) void seldom(long n) { f(n); }
	int main(void)
	{
		cpu_set_t allowed, one;

		sched_getaffinity(0, sizeof(allowed), &allowed);
		for (long n = 0, cpu = 0; n < 10; n++) {
			do
				cpu = (cpu + 1) % CPU_SETSIZE;
			while (!CPU_ISSET(cpu, &allowed));
			CPU_ZERO(&one);
			CPU_SET(cpu, &one);
			sched_setaffinity(0, sizeof(one), &one);
			if (n % 5)
				often(n);
			else
				seldom(n);
		}
		return 0;
	}
	EOF
	cat >maps.c <<-\EOF
	#include <perf-bpf.h>
	#define MAP(name, kind, k, v) struct { __uint(type, BPF_MAP_TYPE_##kind); \
		__uint(max_entries, 8); __type(key, k); __type(value, v); } name SEC(".maps")
	enum parity { EVEN, ODD };
	struct key { enum parity parity; char comm[16]; };
	struct totals { u32 big; s64 debt; };
	MAP(by_key, HASH, struct key, u64);
	MAP(slots, ARRAY, u32, int);
	MAP(per_cpu, PERCPU_ARRAY, u32, struct totals);
	MAP(sizes, PERCPU_HASH, u32, struct perf_hist);
	MAP(callers, HASH, struct perf_stack, u64);
	MAP(untouched, HASH, u32, u32);
	struct { __uint(type, BPF_MAP_TYPE_RINGBUF); __uint(max_entries, 4096); } ring SEC(".maps");
	u64 calls;
	int last = -1;

	static __always_inline void add(void *map, void *key, u64 amount)
	{
		u64 *sum = bpf_map_lookup_elem(map, key);

		if (sum)
			*sum += amount;
		else
			bpf_map_update_elem(map, key, &amount, BPF_NOEXIST);
	}

	SEC("exec=./w;f=f n") int f(void *ctx, int err, long n)
	{
		struct key key = { n & 1 };
		u32 zero = 0, slot = 5;
		struct totals *totals = bpf_map_lookup_elem(&per_cpu, &zero);
		int value = -n;

		bpf_get_current_comm(key.comm, sizeof(key.comm));
		add(&by_key, &key, n);
		bpf_map_update_elem(&slots, &slot, &value, 0);
		if (totals && n < 1)
			totals->big = 4000000000;
		if (totals)
			totals->debt -= n;
		perf_hist_add_at(&sizes, &zero, n == 9 ? 40 : n);
		calls++, last = n;
		return 0;
	}

	SEC("exec=./w;stacks=often") int stacks(void *ctx)
	{
		struct perf_stack stack;

		perf_stack_user(ctx, &stack);
		stack.nr = 1;
		for (int i = 1; i < PERF_STACK_DEPTH; i++)
			stack.frames[i] = 0;
		add(&callers, &stack, 1);
		return 0;
	}
	LICENSE("GPL");
	EOF
'

test_expect_success 'all maps and variables, with the largest values first' '
	perf-bpf record -e maps.c --map-dump all --summary summary.json -- ./w >actual &&
	cat >expected <<-\EOF &&
	by_key:
	  {parity=ODD comm="w"}: 25
	  {parity=EVEN comm="w"}: 20
	callers:
	  <stack>: 8
	@often (w)
	calls: 10
	last: 9
	per_cpu:
	  0: {big=4000000000 debt=-45}
	sizes:
	  0: <histogram of 10>
	    [0]                    1 |##########
	    [1]                    1 |##########
	    [2, 4)                 2 |####################
	    [4, 8)                 4 |########################################
	    [8, 16)                1 |##########
	    [16, 32)               0 |
	    [32, 64)               1 |##########
	slots:
	  5: -9
	untouched: empty
	EOF
	tr @ "\t" <expected | test_cmp - actual
'

test_expect_success 'the summary has them as JSON' '
	perf-bpf record -e maps.c --map-dump all --summary summary.json -- ./w &&
	jq -c ".maps | .by_key[0], .per_cpu, .sizes[0].value[3], .callers[0].key[0].function,
		.untouched, .calls" summary.json >actual &&
	cat >expected <<-\EOF &&
	{"key":{"parity":"ODD","comm":"w"},"value":25}
	[{"key":0,"value":{"big":4000000000,"debt":-45}}]
	{"min":4,"max":7,"count":4}
	"often"
	[]
	10
	EOF
	test_cmp expected actual
'

test_expect_success 'trace prints those that are named, last' '
	perf-bpf trace -e maps.c --map-dump calls,slots -- ./w >actual &&
	printf "calls: 10\nslots:\n  5: -9\n" | test_cmp - actual &&
	perf-bpf trace --json -e maps.c --map-dump last -- ./w >actual &&
	expect_eq "$(cat actual)" "{\"maps\":{\"last\":9}}"
'

test_expect_success 'they stay out of a stream of perf.data' '
	perf-bpf record -e maps.c --map-dump calls -o - -- ./w >stream 2>stderr &&
	expect_grep -x "calls: 10" stderr &&
	quietly perf script -i stream
'

test_expect_success 'keys that differ only after a NUL can be told apart' '
	cat >keys.c <<-\EOF &&
	#include <perf-bpf.h>
	struct name { char text[8]; };
	struct { __uint(type, BPF_MAP_TYPE_HASH); __uint(max_entries, 2);
		 __type(key, struct name); __type(value, struct name); } names SEC(".maps");
	SEC("exec=./w;main") int f(void *ctx)
	{
		struct name clean = { "ab" }, dirty = { "ab\0x" };

		return bpf_map_update_elem(&names, &clean, &dirty, 0) + bpf_map_update_elem(&names, &dirty, &dirty, 0);
	}
	LICENSE("GPL");
	EOF
	perf-bpf trace -e keys.c --map-dump names --summary summary.json -- ./w &&
	expect_eq "$(jq -c "[.maps.names[] | [.key.text, .value.text]] | sort" summary.json)" \
		"[[\"ab\",\"ab\"],[\"ab\\u0000x\",\"ab\"]]"
'

test_expect_success 'a wrong name is refused before the run' '
	expect_error by_key perf-bpf record -e maps.c --map-dump by_kye -- touch ran &&
	expect_error "ringbuf map" perf-bpf record -e maps.c --map-dump ring -- touch ran &&
	test ! -e ran
'

test_expect_success 'a legacy map has no types: numbers where the size fits, else bytes' '
	build_bpf legacy <<-\EOF &&
	struct { int type, key_size, value_size, max_entries; } old SEC("maps") =
		{ BPF_MAP_TYPE_HASH, 3, 8, 4 };
	SEC("exec=./w;f=f n") int f(void *ctx, int err, long n)
	{
		char key[3] = { 1, 2, 255 };

		bpf_map_update_elem(&old, key, &n, 0);
		return 0;
	}
	EOF
	perf-bpf record -e legacy.o --map-dump old -- ./w >actual &&
	printf "old:\n  0102ff: 9\n" | test_cmp - actual
'

test_done
