# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Sourced by each benchmark, which then runs in an empty directory against the staged install.
#
#	bench_compare 'A whole run' \
#		perf-bpf 'perf-bpf record -e prog.o -- true' \
#		'perf 6.1' 'perf record -e prog.o -- true'
#
# The commands of a comparison take turns, so that a busy machine slows them alike. Each gets one
# untimed run, which also measures its peak memory, and then $BENCH_RUNS timed ones. The medians go
# to $BENCH_RESULTS, of which bench/run makes the table. What a benchmark prints is a remark.

# shellcheck source=tests/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tests/env.sh"
own_mount_namespace "$@"
mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing || exit

# Debian 13's tools start through their own dynamic linker: entering their root would add to their time.
TRIXIE=${ROOT_CACHE:-/var/cache/perf-bpf-roots}/trixie
IN_TRIXIE="$(echo "$TRIXIE/usr/lib/$MULTIARCH"/ld-linux-*.so.?) --library-path $TRIXIE/usr/lib/$MULTIARCH"
export BPFTRACE="$IN_TRIXIE $TRIXIE/usr/bin/bpftrace" NEW_PERF="$IN_TRIXIE $TRIXIE/usr/bin/perf"

BENCH_DIR=$(mktemp -d "${TMPDIR:-/tmp}/bench-of-perf-bpf.XXXXXX") || exit
trap 'rm -rf "$BENCH_DIR"' EXIT
export HOME=$BENCH_DIR/home XDG_CACHE_HOME=$BENCH_DIR/cache
mkdir "$HOME" "$XDG_CACHE_HOME" "$BENCH_DIR/work" && cd "$BENCH_DIR/work" || exit

bench_die() {
	echo "$(basename "$0"): $*" >&2
	exit 1
}

# bench_median <NUMBERS
bench_median() {
	sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# bench_run COMMAND: runs it in this shell, after $BENCH_PREPARE, and prints its figure.
bench_run() {
	local start status
	eval "${BENCH_PREPARE:-}"
	start=${EPOCHREALTIME/./}
	eval "$1" </dev/null >"$BENCH_DIR/output" 2>&1
	status=$?
	if [ -n "${BENCH_PER_HIT:-}" ]; then
		sed -n 's/.*microseconds a call: //p' "$BENCH_DIR/output" | grep . || status=1
	else
		echo "$((${EPOCHREALTIME/./} - start))e-3"
	fi
	[ $status = 0 ] || [ -n "${BENCH_MAY_FAIL:-}" ] ||
		bench_die "status $status from: $1"$'\n'"$(tail "$BENCH_DIR/output")"
}

# bench_compare CASE TOOL COMMAND [TOOL COMMAND]...
# A COMMAND is one simple command, as text. One that fails ends the benchmark. Memory is the largest
# resident set, mapped file pages included.
#
#   $BENCH_PREPARE   runs, untimed, before each run
#   $BENCH_LESS      a command whose figure is taken off the others'
#   $BENCH_PER_HIT   the figure is the one that bench/calls.c prints, not the time
#   $BENCH_MAY_FAIL  the exit status does not count
bench_compare() {
	local name=$1 tools=() commands=() i round less=0
	shift
	while [ $# -gt 0 ]; do
		tools+=("$1") commands+=("$2")
		shift 2
	done
	: >"$BENCH_DIR/less"
	for i in "${!tools[@]}"; do
		bench_run "/usr/bin/time -q -f %M -o '$BENCH_DIR/kb$i' ${commands[i]}" >/dev/null
		: >"$BENCH_DIR/figures$i"
	done
	for ((round = 0; round < ${BENCH_RUNS:-5}; round++)); do
		[ -z "${BENCH_LESS:-}" ] || bench_run "$BENCH_LESS" >>"$BENCH_DIR/less"
		for i in "${!tools[@]}"; do
			bench_run "${commands[i]}" >>"$BENCH_DIR/figures$i"
		done
	done
	[ -z "${BENCH_LESS:-}" ] || less=$(bench_median <"$BENCH_DIR/less")
	for i in "${!tools[@]}"; do
		printf '%s\t' "$name" "${tools[i]}" "$([ -n "${BENCH_PER_HIT:-}" ] && echo us || echo ms)" \
			"$(bench_median <"$BENCH_DIR/figures$i")" "$less"
		cat "$BENCH_DIR/kb$i"
	done >>"${BENCH_RESULTS:?run it with bench/run}"
}

# bench_calls NAME [OPT...]: builds bench/calls.c.
bench_calls() {
	gcc -O2 -g -pthread -fcf-protection=none "${@:2}" -o "$1" "$SOURCE_DIR/bench/calls.c" || exit
}
