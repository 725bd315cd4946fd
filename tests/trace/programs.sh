#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='tables of the hits that programs keep, and the fields that they compute'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	build_workload w <<-\EOF &&
	#define KEEP __attribute__((noipa))
	struct point { int x, y, z; };
	KEEP int f(int n, const char *name, struct point *at) { return 10 * n; }
	KEEP void g(int other) { }
	int main(void)
	{
		for (int n = 0; n < 10; n++)
			f(n, n < 4 ? "a\0b" : "cde", n ? &(struct point){ n, 2, 3 } : 0), g(n);
	}
	EOF
	build_bpf odd <<-\EOF &&
	SEC("exec=./w;f n") int odd(void *ctx, int err, long n) { return n & 1; }
	EOF
	build_bpf computed <<-\EOF
	enum size { SMALL, LARGE };
	struct more { __u64 total; enum size size; char tag[4]; short pair[2]; int unset; };
	__u64 total;
	SEC("exec=./w;g other") int add(void *ctx, int err, long other) { total += other; return 0; }
	SEC("exec=./w;f%return")
	int tell(void *ctx, struct { int retval; } *a, struct more *out)
	{
		out->total = total;
		out->size = a->retval > 80;
		__builtin_memcpy(out->tag, a->retval > 80 ? "full" : "no\0x", 4);
		out->pair[1] = -a->retval;
		return a->retval >= 70;
	}
	EOF
'

# rows FILTER OPTION...
rows() {
	perf-bpf trace --json --summary summary.json "${@:2}" -- ./w >actual 2>stderr &&
		jq -cs "map($1)" actual
}

test_expect_success 'a table has the hits that were kept, by values that the section does not list' '
	expect_eq "$(rows "[.by.name, .count, .min, .max]" -e odd.o --by name --stats "at->x * 2")" \
		"[[\"cde\",3,10,18],[\"a\",2,2,6]]" &&
	expect_summary f hits=10 kept=5 filtered=5 lost=0
'

test_expect_success 'beside a --probe, a program has its samples printed' '
	expect_eq "$(rows ".fields.n // .count" -e odd.o --probe "exec=./w;g" --count)" "[1,3,5,7,9,10]"
'

test_expect_success 'a program with a full stack, or with subprograms, has room for long keys' '
	build_bpf deep <<-\EOF &&
	static __attribute__((noinline)) int far(int n) { volatile char pad[200]; return pad[0] = n & 1; }
	SEC("exec=./w;f") int f(void *ctx, struct { int n; char name[100]; } *a) { return far(a->n); }
	EOF
	expect_eq "$(rows "[.by.name, .count]" -e deep.o --by name)" "[[\"cde\",3],[\"a\",2]]"
'

test_expect_success 'computed fields are in lines and in perf.data' '
	cat >expected <<-\EOF &&
	retval=70 total=21 size=SMALL tag="no" pair=[0,-70] unset=0
	retval=80 total=28 size=SMALL tag="no" pair=[0,-80] unset=0
	retval=90 total=36 size=LARGE tag="full" pair=[0,-90] unset=0
	EOF
	perf-bpf trace -e computed.o -- ./w | grep -o "retval.*" >actual &&
	test_cmp expected actual &&
	perf-bpf record -e computed.o -- ./w &&
	samples f__return | grep -o "retval.*" >actual &&
	test_cmp expected actual
'

test_expect_success 'they are values of a table, which leaves out a program that lacks them' '
	expect_eq "$(rows "[.by[], .sum]" -e computed.o --by "size,tag" --sum "total - pair[retval > 0]")" \
		"[[\"SMALL\",\"no\",199],[\"LARGE\",\"full\",126]]" &&
	expect_grep "g other. gets no table" stderr
'

test_expect_success 'they last while the stack is unwound' '
	expect_eq "$(rows "[.by.size, .sum, any(.by.stack[]; .function == \"main\")]" -e computed.o \
		--by size,stack --sum total)" "[[\"SMALL\",49,true],[\"LARGE\",36,true]]"
'

test_expect_success 'a third parameter is still an argument if those are by position' '
	build_bpf old <<-\EOF &&
	struct point { int x; };
	SEC("exec=./w;f at") int f(void *ctx, int err, struct point *at) { return !at; }
	EOF
	expect_eq "$(rows .fields -e old.o)" "[{\"at\":0}]"
'

test_expect_success 'a third parameter gives fields only if it is used, however indirectly' '
	build_bpf unused <<-\EOF &&
	#define CALLED __attribute__((noinline))
	#define PROGRAM(name) SEC("exec=./w;" #name "=g other") int name(void *ctx, struct in *a, struct out *out)
	struct in { int other; };
	struct out { int v; };
	struct { __uint(type, 2); __uint(max_entries, 1); __type(key, int); __type(value, int); } m SEC(".maps");
	int zero;
	static CALLED int set(void *ctx, struct in *a, struct out *out) { return !!ctx & (a->other == (out->v = 7)); }
	static CALLED int pass(void *ctx, struct in *a, struct out *out) { return 2 * set(ctx, a, out); }
	CALLED int is_seven(int n) { return n == 7; }
	PROGRAM(plain) { return a->other == 7; }
	PROGRAM(helper) { return bpf_map_lookup_elem(&m, &zero) && a->other == 7; }
	PROGRAM(function) { return is_seven(a->other); }
	PROGRAM(to_helper) { return !bpf_map_update_elem(&m, &zero, out, 0) && a->other == 7; }
	PROGRAM(to_function) { return pass(ctx, a, out); }
	EOF
	expect_eq "$(rows "[(.event | sub(\".*:\"; \"\")), .fields.v] | join(\"=\")" -e unused.o | jq -r "sort[]" | xargs)" \
		"function= helper= plain= to_function=7 to_helper=0"
'

test_expect_success 'members take a whole struct, and bytes and text with their lengths' '
	build_bpf whole <<-\EOF &&
	struct point { int x, y, z; };
	struct args {
		struct point at;
		__u8 data[3], guard__len, guard[2];
		int data__len, name__len, comm__len, err;
		char name[8], comm[16];
	};
	SEC("exec=./w;f data=buf(name, n < 4 ? n : 4) guard=buf(name, 1)")
	int f(void *ctx, struct args *a, struct { int v[7]; } *out)
	{
		int v[] = { a->at.x + a->at.z, a->data__len, a->data[2], a->guard__len, a->name__len,
			    a->comm__len, a->err };

		__builtin_memcpy(out->v, v, sizeof(v));
		return 1;
	}
	EOF
	expect_eq "$(rows .fields.v -e whole.o | jq -c "[.[0, 2, 3, 9]]")" \
		"[[0,0,0,1,1,1,4],[5,2,0,1,1,1,0],[6,3,98,1,1,1,0],[12,3,101,1,3,1,0]]"
'

test_expect_success 'mistakes are refused before the run' '
	refused() { expect_error "$1" perf-bpf trace "${@:2}" -- touch ran; } &&
	refused "not in scope" -e computed.o --by nothing &&
	refused "filters only samples" -e odd.o --filter "n > 1" --count &&
	build_bpf clash <<-\EOF &&
	SEC("exec=./w;f n") int f(void *ctx, struct { int err; } *a, struct { int n; } *out) { return out->n = 1; }
	EOF
	refused "has the name of an argument" -e clash.o &&
	build_bpf narrow <<-\EOF &&
	SEC("exec=./w;f") int f(void *ctx, struct { struct { int x; } at; } *a) { return a->at.x; }
	EOF
	refused "has 4 bytes, but" -e narrow.o &&
	build_bpf tail <<-\EOF &&
	struct { __uint(type, 3); __uint(max_entries, 1); __type(key, int); __type(value, int); } next SEC(".maps");
	SEC("exec=./w;f") int f(void *ctx) { bpf_tail_call(ctx, &next, 0); return 1; }
	EOF
	refused "makes tail calls" -e tail.o --count &&
	test ! -e ran
'

test_done
