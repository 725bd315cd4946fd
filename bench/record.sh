#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A whole run with one uprobe and two hits.
. "$(dirname "$0")/lib-record.sh"

bench_calls calls
bench_program keep calls 1
count=$(by_bpftrace calls '{ @ = count(); }' 2)

# The pause lets the kernel finish with the run before, and makes each start a cold one.
BENCH_PREPARE='rm -f perf.data; sleep 1.2'
bench_compare 'Whole run: record, one uprobe' \
	perf-bpf 'perf-bpf record -e ./keep.o -o perf.data -- ./calls 2' \
	'perf 6.1' 'perf record -e ./keep.o -o perf.data -- ./calls 2' \
	'perf 6.12' './with-probe calls "n >= 0" 2' \
	'bpftrace 0.23' "$count"
bench_compare 'Whole run: trace, one uprobe' \
	perf-bpf "perf-bpf trace --probe 'exec=./calls;hit' --count -- ./calls 2" \
	'bpftrace 0.23' "$count"
bench_compare 'Whole run: record, from C source' \
	perf-bpf 'perf-bpf record -e ./keep.c -o perf.data -- ./calls 2' \
	'perf 6.1' 'perf record -e ./keep.c -o perf.data -- ./calls 2' \
	'bpftrace 0.23' "$count"
