#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Many probes by one glob, from start to exit. perf takes 0.1 s to close each, and is left out.
. "$(dirname "$0")/lib.sh"

export BPFTRACE_MAX_PROBES=20000
BENCH_PREPARE='rm -f perf.data; sleep 1.2'

if [ -n "${GUEST_KERNEL:-}" ]; then
	glob='cgroup_*'
	bench_compare 'Whole run: ~200 kprobes, emulated Linux 6.12' \
		perf-bpf "perf-bpf record --probe 'e=$glob' --summary summary.json -- /bin/true" \
		'bpftrace 0.23' "$BPFTRACE -e 'kprobe:$glob { @ = count(); }' -c /bin/true"
	echo "kprobes: $(jq '.events[0].sites' summary.json) of perf-bpf," \
		"$($BPFTRACE -l "kprobe:$glob" | wc -l) of bpftrace"
	exit
fi

# uprobes CASE COUNT [KEY]
uprobes() {
	[ -e "many$2" ] || {
		seq -f '__attribute__((noipa)) long site_%g(long n) { return n + 1; }' "$2"
		echo 'int main(void) { return site_1(0) != site_999(0); }'
	} | gcc -O1 -g -x c -o "many$2" - || exit
	bench_compare "Whole run: $1" \
		perf-bpf "perf-bpf record --probe '${3:-}exec=./many$2;e=site_*' -- ./many$2" \
		'bpftrace 0.23' "$BPFTRACE -e 'uprobe:$PWD/many$2:site_* { @ = count(); }' -c ./many$2"
}

uprobes '1,000 uprobes' 1000
uprobes '10,000 uprobes' 10000
uprobes '10,000 uprobes with multi=no' 10000 'multi=no;'

GUEST_SHARE=$TRIXIE "$SOURCE_DIR/tests/guest/boot" 6.12 env BENCH_RESULTS="$PWD/from-guest" \
	BENCH_RUNS="${BENCH_RUNS:-5}" ROOT_CACHE="${TRIXIE%/*}" bash "$SOURCE_DIR/bench/many.sh" &&
	cat from-guest >>"$BENCH_RESULTS"
