#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The summary's estimate of what a hit costs, beside the processor time that the target really lost.
# The kernel's events need kprobes: make guest CMD='bash bench/cost.sh 3000'
. "$(dirname "$0")/lib.sh"

calls=${1:-100000}
gcc -O2 -o cost "$SOURCE_DIR/bench/cost.c" || exit

# row CASE WHAT OPTION...
row() {
	local name=$1 what=$2 alone round
	shift 2
	alone=$(./cost "$what" "$calls")
	: >measured
	: >estimated
	for ((round = 0; round < ${BENCH_RUNS:-7}; round++)); do
		perf-bpf record -q -B -i -o /dev/null --summary summary.json "$@" \
			-- ./cost "$what" "$calls" >took || bench_die "$name failed"
		echo $(($(<took) - alone)) >>measured
		jq '.cost_ns // 0' summary.json >>estimated
	done
	awk -v name="$name" -v calls="$calls" -v measured="$(bench_median <measured)" \
		-v estimated="$(bench_median <estimated)" 'BEGIN {
		printf "%-36s %10.0f %10.0f %7.2f\n", name, measured / calls, estimated / calls,
			estimated / measured }'
}

drop=(--filter 'cpu > 100000')

printf '\nThe cost of a hit, in ns (Linux %s, median of %s)\n' "$(uname -r)" "${BENCH_RUNS:-7}"
printf '%-36s %10s %10s %7s\n' case measured estimated ratio
row 'uprobe, emulated, filtered' emulated --probe 'exec=./cost;emulated' "${drop[@]}"
row 'uprobe, emulated, kept' emulated --probe 'exec=./cost;emulated'
row 'uprobe, stepped, filtered' stepped --probe 'exec=./cost;stepped' "${drop[@]}"
row 'uprobe, memory read, kept' emulated --probe 'exec=./cost;emulated v=+0(%di)'
row 'uprobe, kept, -g' emulated --probe 'exec=./cost;emulated' -g
row 'uprobe, kept, --call-graph bpf' emulated --probe 'exec=./cost;emulated' --call-graph bpf
row 'uprobe, kept, --call-graph dwarf' emulated --probe 'exec=./cost;emulated' --call-graph dwarf -m 128M
row 'return, filtered' emulated --probe 'exec=./cost;emulated%return' "${drop[@]}"
row 'return with duration, kept' emulated --probe "exec=./cost;emulated%return \$duration"
[ -d /sys/bus/event_source/devices/kprobe ] || exit 0
row 'kprobe, filtered' getppid --probe __x64_sys_getppid "${drop[@]}"
row 'kprobe, kept' getppid --probe __x64_sys_getppid
row 'kretprobe, filtered' getppid --probe __x64_sys_getppid%return "${drop[@]}"
row 'tracepoint, filtered' getppid --probe syscalls:sys_enter_getppid "${drop[@]}"
row 'tracepoint, kept' getppid --probe syscalls:sys_enter_getppid
