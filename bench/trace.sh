#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Two million hits, printed to a file.
. "$(dirname "$0")/lib-record.sh"

HITS=2000000
bench_calls calls

count_lines() {
	[ -e out ] || return
	grep -c ' hit: n=' out >>lines
	sed -n 's/.* filtered, \([0-9]*\) lost.*/\1/p' "$BENCH_DIR/output" >>lost
	rm out
}

# compare CASE
compare() {
	BENCH_PREPARE=count_lines bench_compare "$1" \
		perf-bpf "perf-bpf trace --probe 'exec=./calls;hit n=%di:s64' -o out -- ./calls $HITS" \
		'bpftrace 0.23' "$(by_bpftrace calls \
			'{ printf("%llu %s/%d hit: n=%ld\n", elapsed, comm, tid, arg0); }' $HITS)"
	count_lines
	echo "lines from perf-bpf in each run: $(sed -n 1~2p lines | paste -sd ' ')"
	echo "hits that it said were lost: $(paste -sd ' ' lost)"
	echo "lines from bpftrace in each run: $(sed -n 2~2p lines | paste -sd ' ')"
	rm lines lost
}

compare 'Whole run: trace prints two million hits'
# With 128 MB of buffer, bpftrace can keep what it has not printed yet.
BPFTRACE_PERF_RB_PAGES=32768 compare 'Whole run: the same, bpftrace losing none'
