# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Sourced by each benchmark, which then runs in an empty folder against the staged install.
#
#	bench_title 'A whole run'
#	bench_compare 'one uprobe' \
#		perf-bpf 'perf-bpf record -e prog.o -- true' \
#		perf 'perf record -e prog.o -- true'
#
# The commands of a comparison take turns, so that a busy machine slows them alike. Each gets one
# untimed run, which also measures its peak memory, and then $BENCH_RUNS timed ones.

# shellcheck source=tests/env.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tests/env.sh"
own_mount_namespace "$@"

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

# bench_title TEXT: starts a table. Its ratios are the first command's figure over that row's.
bench_title() {
	printf '\n%s (Linux %s, %s CPUs, median of %s)\n' "$1" "$(uname -r)" "$(nproc)" "${BENCH_RUNS:-7}"
	printf '%-32s %-12s %10s %7s %9s %7s\n' case tool ms ratio 'peak MB' ratio
}

# bench_run COMMAND: runs it in this shell, after $BENCH_PREPARE, and prints its microseconds.
bench_run() {
	local start status
	eval "${BENCH_PREPARE:-}"
	start=${EPOCHREALTIME/./}
	eval "$1" </dev/null >"$BENCH_DIR/output" 2>&1
	status=$?
	echo $((${EPOCHREALTIME/./} - start))
	[ $status = 0 ] || [ -n "${BENCH_MAY_FAIL:-}" ] ||
		bench_die "status $status from: $1"$'\n'"$(tail "$BENCH_DIR/output")"
}

# bench_compare CASE TOOL COMMAND [TOOL COMMAND]...
# A COMMAND is one simple command, as text. $BENCH_PREPARE runs, untimed, before each run. A command
# that fails ends the benchmark, unless $BENCH_MAY_FAIL is set. Memory is the largest resident set,
# mapped file pages included.
bench_compare() {
	local name=$1 tools=() commands=() i round
	shift
	while [ $# -gt 0 ]; do
		tools+=("$1") commands+=("$2")
		shift 2
	done
	for i in "${!tools[@]}"; do
		bench_run "/usr/bin/time -q -f %M -o '$BENCH_DIR/kb$i' ${commands[i]}" >/dev/null
		: >"$BENCH_DIR/us$i"
	done
	for ((round = 0; round < ${BENCH_RUNS:-7}; round++)); do
		for i in "${!tools[@]}"; do
			bench_run "${commands[i]}" >>"$BENCH_DIR/us$i"
		done
	done
	for i in "${!tools[@]}"; do
		printf '%s\t%s\t%s\n' "${tools[i]}" "$(bench_median <"$BENCH_DIR/us$i")" "$(<"$BENCH_DIR/kb$i")"
	done | awk -F '\t' -v name="$name" '
		NR == 1 { us = $2; kb = $3 }
		{ printf "%-32s %-12s %10.1f %7.3f %9.1f %7.3f\n", NR == 1 ? name : "", $1,
			$2 / 1000, us / $2, $3 / 1024, kb / $3 }'
}
