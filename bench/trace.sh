#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One-line probes beside bpftrace: a whole run, a counted hit, and two million printed hits.

# bpftrace mounts tracefs by itself, so all this runs in a mount namespace of its own.
[ "${1:-}" = --unshared ] || exec unshare -m bash "$0" --unshared
. "$(dirname "$0")/lib.sh"

HITS=2000000

gcc -O2 -g -fno-omit-frame-pointer -fcf-protection=none -pthread -o calls \
	"$SOURCE_DIR/bench/calls.c" || exit

ours="perf-bpf trace --probe 'exec=./calls;hit n=%di:s64'"
count="bpftrace -e 'uprobe:$PWD/calls:hit /pid == cpid/ { @ = count(); }'"
print="bpftrace -o out -e 'uprobe:$PWD/calls:hit /pid == cpid/ {
	printf(\"%llu %s/%d hit: n=%ld\\n\", elapsed, comm, tid, arg0); }'"

bench_title 'trace: a whole run'
BENCH_PREPARE='sleep 1.2' bench_compare '2 hits, counted' \
	perf-bpf "$ours --count -- ./calls 2" \
	bpftrace "$count -c './calls 2'"

bench_title 'trace: two million hits from two threads'
BENCH_PREPARE='sleep 0.3' bench_compare 'counted' \
	perf-bpf "$ours --count -- ./calls $HITS" \
	bpftrace "$count -c './calls $HITS'"
count_lines() {
	[ ! -e out ] || grep -c ' hit: n=' out >>lines
	rm -f out
}
BENCH_PREPARE=count_lines bench_compare 'printed to a file' \
	perf-bpf "$ours -o out -- ./calls $HITS" \
	bpftrace "$print -c './calls $HITS'"
count_lines
echo "lines from perf-bpf in each run: $(sed -n 1~2p lines | paste -sd ' ')"
echo "lines from bpftrace in each run: $(sed -n 2~2p lines | paste -sd ' ')"
