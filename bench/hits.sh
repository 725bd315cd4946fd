#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a hit costs the thread that makes it, by that thread's own clock.
. "$(dirname "$0")/lib-record.sh"

CALLS=200000
BENCH_PER_HIT=1 BENCH_PREPARE='rm -f perf.data; sleep 0.3'

bench_filtered 'Filtered hit: on a push' push
bench_filtered 'Filtered hit: moved from a test' branch -DBRANCH
bench_filtered 'Filtered hit: moved from endbr64' endbr -DBRANCH -fcf-protection
bench_filtered 'Filtered hit: single-stepped, cannot move' leaf -DLEAF

bench_program keep push 1
bench_compare 'Recorded hit: on a push' \
	perf-bpf "perf-bpf record -e ./keep.o -o perf.data --summary summary.json -- ./push $CALLS" \
	'perf 6.1' "perf record -e ./keep.o -o perf.data -- ./push $CALLS" \
	'perf 6.12' "./with-probe push 'n >= 0' $CALLS"
echo "samples that perf-bpf lost in its last run: $(jq '.events[0].lost' summary.json)"

bench_compare 'Counted hit: on a push' \
	perf-bpf "perf-bpf trace --probe 'exec=./push;hit' --count -- ./push $CALLS" \
	'bpftrace 0.23' "$(by_bpftrace push '{ @ = count(); }' $CALLS)"
