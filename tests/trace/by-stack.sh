#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace --by stack'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

test_setup '
	build_workload w <<-\EOF
	#include "work.h"
	struct order { long size; const char *name; };
	FRAME long take(long size, struct order *order) { return size; }
	FRAME void small(void) { take(10, &(struct order){ 1, "s;" }); }
	FRAME void large(void) { take(1000, &(struct order){ 2, "l" }); take(-1, 0); }
	int main(int argc, char **argv)
	{
		for (int i = 0; i < (getenv("FEW") ? 150 : 3000); i++) {
			(i % 3 ? small : large)();
			if (argc > 1)
				usleep(400); /* not a wait: to span two periods */
		}
	}
	EOF
'

test_expect_success 'hits are counted by stack, after the filter' '
	perf-bpf trace --probe "exec=./w;take" --filter "size > 0" --by comm,stack -o - \
		--summary summary.json ./w >actual &&
	printf "w;$MAIN;%s\n" "large;take 1000" "small;take 2000" >expected &&
	test_cmp expected actual &&
	expect_summary take hits=4000 kept=3000 filtered=1000 lost=0
'

# Until the table of a program behind env is there, each hit sends a copy of its stack. All must fit.
test_expect_success 'sums leave out what is negative or cannot be read' '
	perf-bpf trace --probe "exec=./w;take" --sum size --by stack -o out.folded env FEW=1 ./w 2>stderr &&
	expect_grep "warning: 50 values are not in the sum" stderr &&
	printf "w;$MAIN;%s\n" "large;take 50000" "small;take 1000" >expected &&
	test_cmp expected out.folded &&
	perf-bpf trace --probe "exec=./w;take n=order->size" --sum n --by stack -o out.folded ./w &&
	printf "w;$MAIN;%s\n" "large;take 2000" "small;take 2000" >expected &&
	test_cmp expected out.folded
'

test_expect_success 'at a return, with an argument of the call' '
	perf-bpf trace --probe "exec=./w;take%return size" --sum size --by stack -o out.pb.gz ./w &&
	go tool pprof -top out.pb.gz >top &&
	expect_grep -E "^ +1000000 .* large$" top &&
	expect_grep -E "^ +20000 .* small$" top
'

test_expect_success 'the terminal gets the largest stacks, from the leaf' '
	perf-bpf trace --probe "exec=./w;take" --sum size --by stack ./w >printed &&
	expect_eq "$(head -n 4 printed | xargs)" "1000000 in total, 98.04%, in w take large main"
'

test_expect_success 'each hit is in one period' '
	perf-bpf trace --probe "exec=./w;take" --by stack --interval 1 -o part.folded ./w slowly &&
	test "$(ls part.*.folded | wc -l)" -ge 2 &&
	cat part.*.folded >out.folded &&
	expect_eq "$(weight ";large;take$") $(weight ";small;take$")" "2000 2000"
'

# Prints each row of a JSON table: the result of the jq filter $1, and its stack up to main.
rows() {
	jq -r "[$1, (.by.stack | map(.function) | .[:index(\"main\")] | join(\";\"))] | join(\" \")" "$2"
}

test_expect_success 'a table has a row for each stack and field, with the frames below it' '
	perf-bpf trace --probe "exec=./w;take" --by size,stack --top 2 --summary summary.json ./w >printed &&
	expect_eq "$(grep -v "libc\|_start" printed | xargs)" "take: count size 2000 10 take (w) small (w) main (w) \
1000 -1 take (w) large (w) main (w) (and 1 more row, with 1000 hits)" &&
	expect_eq "$(jq -c .stacks summary.json)" "{\"taken\":4000,\"whole\":4000,\"truncated\":0,\"lost\":0}"
'

test_expect_success 'stacks that were finished in user space join the rows of the others' '
	perf-bpf trace --probe "exec=./w;take" --by stack --stats size --hist size --json -o table env FEW=1 ./w &&
	printf "%s\n" "100 -1 1000 49950 2 take;large" "100 10 10 1000 1 take;small" >expected &&
	rows ".count, .min, .max, .sum, (.buckets | map(select(.count > 0)) | length)" table >actual &&
	test_cmp expected actual
'

# The key and the filter's buffers make the program too large to call the unwinder without a pause.
test_expect_success 'a long key and a filter on text, at a return' '
	perf-bpf trace --probe "exec=./w;take%return name=order->name:string size" --json -o table \
		--filter "name ~ \"[sl]*\" && \$retval > 0" --by name,stack --sum "size + \$retval" ./w &&
	printf "%s\n" "l 1000 2000000 large" "s; 2000 40000 small" >expected &&
	rows ".by.name, .count, .sum" table >actual &&
	test_cmp expected actual
'

test_expect_success 'a span has the stack of its end' '
	perf-bpf trace -x ./w --from large --to "take name=order->name:string" --by name,stack --json -o table ./w &&
	expect_eq "$(rows ".by.name, .count" table)" "l 1000 take;large"
'

test_expect_success 'the hits that a program keeps, whatever the size of its struct' '
	for room in 8 120 280; do
		cat >kept.c <<-EOF &&
		#include <perf-bpf.h>
		LICENSE("GPL");
		struct args { long size; char name[$room]; };
		SEC("exec=./w;take name=order->name:string") int take(void *ctx, struct args *a) { return a->size > 10; }
		EOF
		perf-bpf trace -e kept.c --by name,stack --sum size -o - ./w >actual &&
		expect_eq "$(cat actual)" "name=l;w;$MAIN;large;take 1000000" || return 1
	done
'

test_expect_success 'with --clear, each hit is in one interval' '
	perf-bpf trace --probe "exec=./w;take" --by stack --json --interval 0.2 --clear -o table ./w slowly &&
	test "$(jq .time_ns table | sort -u | wc -l)" -ge 2 &&
	expect_eq "$(rows .count table | awk "{ n[\$2] += \$1 } END { print n[\"take;large\"], n[\"take;small\"] }")" \
		"2000 2000"
'

test_expect_success 'in a profile, fields are frames above the task, or labels' '
	trace="perf-bpf trace --probe exec=./w;take --by order->name:string,comm,stack,size" &&
	$trace -o - ./w >actual &&
	printf "order->name:string=%s;size=%s;w;$MAIN;%s\n" "(fault)" -1 "large;take 1000" \
		l 1000 "large;take 1000" "s\\x3b" 10 "small;take 2000" >expected &&
	test_cmp expected actual &&
	$trace -o out.pb.gz ./w &&
	go tool pprof -top -tagfocus "size=^10$" out.pb.gz >top &&
	expect_grep -E " 2000 .* small$" top &&
	expect_no_grep large top
'

test_expect_success 'a profile holds more stacks than a table has rows' '
	build_workload many <<-\EOF &&
	#include "work.h"
	FRAME void leaf(void) { }
	FRAME void one(int bits);
	FRAME void zero(int bits) { bits == 1 ? leaf() : (bits & 1 ? one : zero)(bits / 2); }
	FRAME void one(int bits) { bits == 1 ? leaf() : (bits & 1 ? one : zero)(bits / 2); }
	int main(void)
	{
		for (int i = 0; i < 70000; i++) {
			zero(1 << 17 | i);
			if (i % 10000 == 9999)
				await_rounds(2);
		}
	}
	EOF
	perf-bpf trace --probe "exec=./many;leaf" --by stack -o out.folded ./many &&
	expect_eq "$(grep -c ";leaf 1$" out.folded) $(wc -l <out.folded)" "70000 70000"
'

test_setup '
	cat >keys.h <<-\EOF &&
	#include <perf-bpf.h>
	LICENSE("GPL");
	struct key { long size; struct perf_whole_stack stack; };
	struct {
		__uint(type, BPF_MAP_TYPE_HASH);
		__uint(max_entries, 1000);
		__type(key, struct key);
		__type(value, __u64);
	} calls SEC(".maps");
	struct {
		__uint(type, BPF_MAP_TYPE_RINGBUF);
		__uint(max_entries, 65536);
		__type(value, struct key);
	} ring SEC(".maps");
	static WHERE void count(void *ctx, long size)
	{
		struct key key = { size };
		__u64 zero = 0, *n;

		perf_whole_stack_get(ctx, &key.stack);
		bpf_map_update_elem(&calls, &key, &zero, BPF_NOEXIST);
		if ((n = bpf_map_lookup_elem(&calls, &key)))
			__sync_fetch_and_add(n, 1);
		if (size == 1000)
			bpf_ringbuf_output(&ring, &key, sizeof(key), 0);
	}
	SEC("exec=./w;take size") int take(void *ctx, int err, long size)
	{
		char name[ROOM];

		bpf_get_current_comm(name, sizeof(name));
		if (name[0] == 119 && size > 0)
			count(ctx, size);
		return 0;
	}
	EOF
	write_keys() { printf "#define WHERE %s\n#define ROOM %s\n#include \"keys.h\"\n" "$1" "$2" >keys.c; }
'

test_expect_success 'a program has whole stacks in its keys and its output' '
	for shape in "__noinline 16" "__always_inline 320"; do
		write_keys $shape &&
		perf-bpf trace -e keys.c --json --map-dump calls -o lines env FEW=1 ./w &&
		printf "%s\n" "100 10 take;small" "50 1000 take;large" >expected &&
		jq -c ".maps.calls[]? | { value, by: .key }" lines | rows ".value, .by.size" - >actual &&
		test_cmp expected actual &&
		jq -c ".fields | select(.) | { by: . }" lines | rows .by.size - | uniq -c >actual &&
		expect_eq "$(xargs <actual)" "50 1000 take;large" || return 1
	done &&
	perf-bpf record -e keys.c --map-dump calls ./w >printed &&
	expect_grep -z -P "stack=<stack>\}: 2000\n\ttake \(w\)\n\tsmall\+\d+ \(w\)\n\tmain" printed
'

test_expect_success 'what it cannot do is refused' '
	trace="perf-bpf trace --probe exec=./w;take" &&
	expect_error "is a profile" $trace --hist size --by stack -o out.folded ./w &&
	expect_error "no place for the fields" $trace --by size,stack -o out.data ./w &&
	expect_error "no place for the samples" $trace -e cpu-clock --by stack -o - ./w &&
	expect_error "does not give a format" $trace --by stack -o out.txt ./w &&
	write_keys __noinline 320 &&
	expect_error "call it in the main function" perf-bpf trace -e keys.c ./w &&
	write_keys __noinline 16 &&
	expect_error "does not work beside" perf-bpf trace -e keys.c --call-graph bpf ./w
'

test_done
