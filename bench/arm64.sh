#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A whole run and a hit on arm64, beside Debian 13's bpftrace and perf. All three run under emulation
# in the guest $BENCH_GUEST, so only the ratios mean anything.
if [ -z "${GUEST_NAME:-}" ]; then
	tests=$(realpath "$(dirname "$0")/../tests")
	guest=${BENCH_GUEST:-arm64-16k}
	script=$(realpath "$0")
	"$tests/guest/fetch-root" trixie bpftrace time && results=$(mktemp -d) || exit
	trap 'rm -rf "$results"' EXIT
	cd "$results" || exit
	GUEST_TIMEOUT=3600 "$tests/guest/boot" "$guest" \
		env BENCH_RESULTS="$results/rows" BENCH_RUNS="${BENCH_RUNS:-}" bash "$script" || exit
	cat rows >>"${BENCH_RESULTS:?run it with bench/run}"
	exit
fi
. "$(dirname "$0")/lib-record.sh"

BPFTRACE=bpftrace NEW_PERF=perf
CALLS=20000

bench_calls calls
bench_program keep calls 1
count=$(by_bpftrace calls '{ @ = count(); }' 2)
BENCH_PREPARE='rm -f perf.data; sleep 0.3'
bench_compare 'Emulated arm64, whole run: record' \
	perf-bpf 'perf-bpf record -e ./keep.o -o perf.data -- ./calls 2' \
	'perf 6.12' './with-probe calls "n >= 0" 2' \
	'bpftrace 0.23' "$count"
bench_compare 'Emulated arm64, whole run: trace' \
	perf-bpf "perf-bpf trace --probe 'exec=./calls;hit' --count -- ./calls 2" \
	'bpftrace 0.23' "$count"

BENCH_PER_HIT=1
bench_filtered 'Emulated arm64, filtered hit: stepped' calls
bench_filtered 'Emulated arm64, filtered hit: moved' branch -DBRANCH -mbranch-protection=standard
bench_compare 'Emulated arm64, counted hit: stepped' \
	perf-bpf "perf-bpf trace --probe 'exec=./calls;hit' --count -- ./calls $CALLS" \
	'bpftrace 0.23' "$(by_bpftrace calls '{ @ = count(); }' $CALLS)"
bench_compare 'Emulated arm64, counted hit: stepped, multi=yes' \
	perf-bpf "perf-bpf trace --probe 'exec=./calls;multi=yes;hit' --count -- ./calls $CALLS" \
	'bpftrace 0.23' "$(by_bpftrace calls '{ @ = count(); }' $CALLS)"
