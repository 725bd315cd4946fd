#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='--one-in on probes, whichever way their samples are made'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

# record_w OPTION...: on one CPU, since each counts its own period.
record_w() {
	taskset -c "$ONE_CPU" perf-bpf record --summary summary.json "$@" -- ./w 2>stderr
}

# expect_sampled PERIOD N...: perf script shows these calls, each with that period.
expect_sampled() {
	perf script -G -F period,trace | sed -E 's/^ *([0-9]+) .* n=([0-9]+).*/\1 \2/' >sampled &&
		printf "$1 %s\n" "${@:2}" | test_cmp - sampled &&
		expect_no_grep ^warning stderr
}

test_setup '
	build_workload w <<-\EOF &&
	__attribute__((noipa)) int f(int n, int *p) { return n + *p; }
	int main(void) { for (int i = 1; i <= 105; i++) f(i, &i); }
	EOF
	build_bpf even <<-\EOF &&
	long calls;
	SEC("exec=./w;f=f n") int f(void *ctx, int err, int n) { calls++; return !(n & 1); }
	EOF
	build_bpf tail <<-\EOF
	struct {
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
		__uint(max_entries, 1);
		__type(key, int);
		__type(value, int);
	} next SEC(".maps");
	SEC("exec=./w;f=f") int f(void *ctx) { bpf_tail_call(ctx, &next, 0); return 1; }
	EOF
'

for probe in 'f=f n' 'f=f n p[0]' 'multi=yes;f=f n' 'f=f%return n $duration'; do
	test_expect_success "one call in ten of $probe" '
		record_w --one-in 10 --probe "exec=./w;$probe" &&
		expect_sampled 10 $(seq 10 10 100) &&
		jq -e ".events[0] | .hits == 105 and .kept == 10 and .skipped == 95 and .period == 10 and
			.filtered == 0 and .lost == 0" summary.json
	'
done

test_expect_success 'a program sees every hit, and the period counts those that it keeps' '
	record_w --one-in 7 -e even.o --map-dump calls --call-graph bpf >out &&
	expect_sampled 7 $(seq 14 14 104) &&
	expect_grep "105 hits, 7 kept, 53 filtered, 45 skipped by the period, 0 lost" stderr &&
	expect_grep "user stacks: 7 whole" stderr &&
	expect_eq "$(cat out)" "calls: 105" &&
	perf report --stdio >report &&
	expect_grep "Event count (approx.): 49$" report
'

test_expect_success 'a kernel filter comes after the period, and the counts add up' '
	record_w --one-in 5 -e even.o --filter "n > 50" &&
	expect_sampled 5 $(seq 60 10 100) &&
	expect_summary f hits=105 kept=5 skipped=42 filtered=58 lost=0
'

test_expect_success 'trace has it too, after --filter' '
	taskset -c "$ONE_CPU" perf-bpf trace --one-in 20 --probe "exec=./w;f n" --filter "n > 50" ./w >out &&
	expect_eq "$(sed "s/.*n=//" out | xargs)" "70 90"
'

test_expect_success '-c leaves the probes alone and says so, and a file takes a term' '
	record_w -c 10 -e even.o -e page-faults &&
	expect_summary f kept=52 &&
	expect_grep "^notice: -c applies only" stderr &&
	record_w -c 10 -e even.o &&
	expect_summary f kept=52 &&
	expect_grep "^warning: -c has no effect here; on probes, --one-in" stderr &&
	record_w -c 10 -e even.o/period=25/ -e page-faults &&
	expect_summary f kept=2 period=25 &&
	expect_no_grep -E "^(notice|warning)" stderr
'

test_expect_success 'where there can be no period, a warning says so' '
	record_w --one-in 10 -e tail.o &&
	expect_summary f kept=105 &&
	expect_grep "^warning: .*tail calls" stderr &&
	perf-bpf trace --one-in 10 --probe "exec=./w;f" --count --json ./w >out 2>stderr &&
	expect_eq "$(jq .count out)" 105 &&
	expect_grep "^warning: .*a table counts every hit" stderr &&
	record_w -F 10 -e even.o &&
	expect_grep "^warning: -F has no effect" stderr
'

test_done
