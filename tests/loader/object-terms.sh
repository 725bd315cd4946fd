#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='terms that do what the loader of an object would: programs, sizes and record types'
. "$(dirname "$0")/../lib/test.sh"

# dumped NAME EVENT [OPTION...]: the value of a variable, or the number of entries of a map.
dumped() {
	perf-bpf trace --json --map-dump "$1" -e "${@:2}" -- ./w 2>stderr | tail -n 1 |
		python3 -c 'import json, sys
value, = json.load(sys.stdin)["maps"].values()
print(len(value) if isinstance(value, list) else value)'
}

test_setup '
	build_workload w <<-\EOF &&
	#include <sys/sdt.h>
	__attribute__((noipa)) int f(int n) { DTRACE_PROBE1(app, call, n); return n + 1; }
	__attribute__((noipa)) int g(int n) { return n; }
	int main(void) { for (int i = 0; i < 10; i++) f(i); return g(0) + g(0) + g(0); }
	EOF
	build_bpf many <<-\EOF
	long sum;
	#define ADD(name, n) int name(void *ctx) { __sync_fetch_and_add(&sum, n); return 0; }
	SEC("uprobe/./w:f") ADD(new_one, 1)
	SEC("uprobe/./w:f") ADD(old_one, 100)
	SEC("uprobe/./w:gone") ADD(old_two, 0)
	SEC("?uretprobe/./w:g") ADD(optional, 10000)
	SEC("uprobe") ADD(placeless, 100000)
	SEC("xdp/unknown") ADD(old_kind, 0)
	EOF
'

test_expect_success 'prog: turns programs off and on, by function or by section, from left to right' '
	expect_eq "$(dumped sum "many.o/prog:old_*=off/")" 10 &&
	expect_eq "$(dumped sum "many.o/prog:*=off,prog:old_one=on/")" 1000 &&
	expect_eq "$(dumped sum "many.o/PROG: old_[tk]* = No ,prog:optional=on/")" 31010 &&
	expect_eq "$(dumped sum "many.o/prog:*=off,prog:\"uprobe/*:f\"=on/")" 1010 &&
	perf-bpf record --dry-run -e "many.o/prog:old_*=off/" >out &&
	expect_grep "program old_two, .*not loaded" out
'

test_expect_success 'prog:NAME.attach gives a program its place' '
	expect_eq "$(dumped sum "many.o/prog:old_*=off,prog:placeless.attach=\"./w:g\"/")" 300010 &&
	expect_eq "$(dumped sum "many.o/prog:old_*=off/")" 10 &&
	expect_grep "^notice: .*names no place.*prog:placeless.attach=FILE:FUNCTION" stderr &&
	expect_eq "$(dumped sum "many.o/prog:old_kind=off,prog:old_*e.attach=\"./w:g\",prog:old_two=off/")" 310
'

test_expect_success 'the error about a program names the terms that avoid it' '
	expect_error "prog:old_kind=off" perf-bpf record -e many.o -- ./w &&
	expect_error "prog:old_two=off" perf-bpf record -e many.o/prog:old_kind=off/ -- ./w &&
	expect_grep "prog:old_two.attach=FILE:FUNCTION" stderr
'

test_expect_success 'a program that is off is not relocated or verified' '
	build_bpf broken <<-\EOF &&
	struct absent___kernel { int member; } __attribute__((preserve_access_index));
	long sum;
	SEC("uprobe/./w:f") int good(void *ctx) { __sync_fetch_and_add(&sum, 1); return 0; }
	SEC("uprobe/./w:f") int bad(struct absent___kernel *ctx) { return **(int **)&ctx->member; }
	EOF
	expect_error "prog:bad=off" perf-bpf record -e broken.o -- ./w &&
	expect_eq "$(dumped sum broken.o/prog:bad=off/)" 10
'

test_expect_success 'bad terms about programs' '
	expect_error "no program matches" perf-bpf record -e many.o/prog:new_on=off/ -- ./w &&
	expect_grep "did you mean new_one" stderr &&
	expect_error "maybe" perf-bpf record -e many.o/prog:new_one=maybe/ -- ./w &&
	expect_error "needs a value" perf-bpf record -e many.o/prog:new_one/ -- ./w &&
	expect_error "must follow" perf-bpf record -e many.o/prog:=off/ -- ./w &&
	expect_error "a program has no" perf-bpf record -e many.o/prog:new_one.place=f/ -- ./w &&
	expect_error "the form is uprobe/" perf-bpf record -e many.o/prog:new_one.attach=f/ -- ./w &&
	expect_eq "$(dumped sum "many.o/prog:*=off/")" 0 &&
	expect_grep "turn every program off" stderr
'

test_setup 'maps without sizes' '
	build_bpf sized <<-\EOF
	struct { __uint(type, BPF_MAP_TYPE_HASH); __type(key, int); __type(value, int); } seen SEC(".maps");
	struct { __uint(type, BPF_MAP_TYPE_ARRAY); __uint(key_size, 4); __uint(max_entries, 1); }
		wanted SEC(".maps");
	struct { unsigned int type, key_size, value_size, max_entries; }
		old SEC("maps") = { BPF_MAP_TYPE_HASH, 4, 4, 2 };
	SEC("exec=./w;f n") int p(void *ctx, int err, int n)
	{
		int key = n;
		long *value = bpf_map_lookup_elem(&wanted, &key);

		if (value && *value == 1L << 40) {
			bpf_map_update_elem(&seen, &key, &key, 0);
			bpf_map_update_elem(&old, &key, &key, 0);
		}
		return 0;
	}
	EOF
'

test_expect_success 'max_entries and value_size size maps, with BTF or without' '
	expect_error "sized.o/map:wanted.value_size=BYTES,map:seen.max_entries=N/" \
		perf-bpf record -e sized.o -- ./w &&
	terms="map:wanted.value[1...7]=0x10000000000,map:wanted.value_size=8,map:wanted.max_entries=8" &&
	expect_eq "$(dumped seen "sized.o/$terms,map:seen.max_entries=100/")" 7 &&
	expect_eq "$(dumped seen "sized.o/$terms,map:seen.max_entries=3/")" 3 &&
	expect_eq "$(dumped old "sized.o/$terms,map:seen.max_entries=3/")" 2 &&
	expect_eq "$(dumped old "sized.o/$terms,map:seen.max_entries=3,map:old.max_entries=5/")" 5
'

test_setup 'a stack map' '
	build_bpf stacks <<-\EOF
	struct { __uint(type, BPF_MAP_TYPE_STACK_TRACE); __type(key, int); } stacks SEC(".maps");
	long highest = -1;
	SEC("exec=./w;f") int p(void *ctx)
	{
		long id = bpf_get_stackid(ctx, &stacks, BPF_F_USER_STACK);

		highest = id > highest ? id : highest;
		return 0;
	}
	EOF
'

test_expect_success 'a stack map without sizes gets the usual ones, or those of the terms' '
	test "$(dumped highest stacks.o)" -ge 0 &&
	expect_grep "^notice: .*10240 stacks of 127 frames.*map:stacks.value_size" stderr &&
	expect_eq "$(dumped highest stacks.o/map:stacks.max_entries=1,map:stacks.value_size=16/)" 0 &&
	expect_no_grep "leaves its size" stderr
'

test_setup 'programs that write records' '
	build_bpf writes <<-\EOF
	struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __type(key, int); __type(value, int); }
		events SEC(".maps");
	struct { __uint(type, BPF_MAP_TYPE_RINGBUF); } ring SEC(".maps");
	struct local { int n; char name[8]; enum { EVEN, ODD } kind; short pair[2];
		       __u8 bytes[2]; _Bool yes; unsigned int bits : 3; };
	typedef struct { long twice; } global_t;
	global_t global;
	SEC("exec=./w;f n") int p(void *ctx, int err, int n)
	{
		struct local local = { n, "abc", n & 1, { -n, 7 }, { 65, 66 }, 1, 5 };

		global.twice = 2 * n;
		bpf_perf_event_output(ctx, &events, BPF_F_CURRENT_CPU, &local, sizeof(local));
		bpf_ringbuf_output(&ring, &global, sizeof(global), 0);
		return 0;
	}
	EOF
'

test_expect_success 'record names the type of what is written, from BTF or from DWARF' '
	terms="map:ring.max_entries=5000,map:ring.record=global_t,map:events.record=struct local" &&
	perf-bpf trace -e "writes.o/$terms/" -- ./w >out &&
	expect_grep -F "n=9 name=\"abc\" kind=ODD pair=[-9,7] bytes=[65,66] yes=true bits=5" out &&
	expect_eq "$(grep -o "twice=.*" out | cut -d= -f2 | xargs)" "$(seq 0 2 18 | xargs)" &&
	expect_eq "$(grep -c " name=" out)" 10 &&
	bpftool gen object stripped.o writes.o &&
	expect_error "it has no DWARF" perf-bpf trace -e "stripped.o/$terms/" -- ./w
'

test_expect_success 'bad terms about maps' '
	while read -r object term text
	do
		expect_error "$text" perf-bpf trace -e "$object/map:$term/" -- ./w || return 1
	done <<-\EOF
	sized.o seen.max_entries=0 is from 1 to 4294967295
	sized.o seen.max_entries=4294967296 is from 1 to 4294967295
	sized.o seen.max_entries=many not an unsigned number
	sized.o seen.max_entries[1]=4 takes no indices
	sized.o seen.max_entrys=4 max_entries
	sized.o seen.record=local needs a ringbuf or perf_event_array
	sized.o seen.max_entries=4294967295,map:wanted.value_size=8 map:seen.max_entries=N
	stacks.o stacks.value_size=12 8 bytes for each frame
	writes.o events.value_size=64 map:events.record=STRUCT
	writes.o events.record=locl has no struct
	writes.o ring.max_entries=0x80000001 at most 2147483648 bytes
	EOF
'

test_expect_success "a place in user code turns a kprobe's program into a uprobe's" '
	build_bpf kernel <<-\EOF &&
	long sum;
	SEC("kprobe/handle") int enter(void *ctx) { sum += 1; return 0; }
	SEC("kretprobe/handle") int leave(void *ctx) { sum += 100; return 0; }
	EOF
	expect_eq "$(dumped sum "kernel.o/prog:*.attach=\"./w:g\"/")" 303
'

test_done
