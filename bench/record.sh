#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A whole run with one uprobe, and two million hits, beside perf 6.1 and bpftrace.

# perf needs tracefs mounted, so all this runs in a mount namespace of its own.
[ "${1:-}" = --unshared ] || exec unshare -m bash "$0" --unshared
. "$(dirname "$0")/lib.sh"
mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing || exit

HITS=2000000

gcc -O2 -fno-omit-frame-pointer -fcf-protection=none -pthread -o calls \
	"$SOURCE_DIR/bench/calls.c" || exit

# build NAME VERDICT: an object that both perf-bpf and perf 6.1 can load.
build() {
	clang -target bpf -O2 -x c -c -o "$1.o" - <<-EOF || exit
		__attribute__((section("exec=$PWD/calls;bench_$1=hit"))) int $1(void *ctx) { return $2; }
		__attribute__((section("license"))) char _license[] = "GPL";
	EOF
}
build keep 1
build drop 0

count="bpftrace -e 'uprobe:$PWD/calls:hit /pid == cpid/ { @ = count(); }'"

bench_title 'record: a whole run with one uprobe'
# The pause lets the kernel finish with the run before, and makes each start a cold one.
BENCH_PREPARE='rm -f perf.data; sleep 1.2' bench_compare '2 hits' \
	perf-bpf 'perf-bpf record -e ./keep.o -o perf.data -- ./calls 2' \
	perf 'perf record -e ./keep.o -o perf.data -- ./calls 2' \
	bpftrace "$count -c './calls 2'"

bench_title 'record: two million hits from two threads (ms / 1000 = microseconds a hit)'
BENCH_PREPARE='rm -f perf.data; sleep 0.3'
bench_compare 'all filtered, or counted' \
	perf-bpf "perf-bpf record -e ./drop.o -o perf.data -- ./calls $HITS" \
	perf "perf record -e ./drop.o -o perf.data -- ./calls $HITS" \
	bpftrace "$count -c './calls $HITS'"
bench_compare 'all kept' \
	perf-bpf "perf-bpf record -e ./keep.o -o perf.data --summary - -- ./calls $HITS >>summaries" \
	perf "perf record -e ./keep.o -o perf.data -- ./calls $HITS"
echo "samples that perf-bpf lost in each run: $(jq '.events[0].lost' summaries | paste -sd ' ')"
