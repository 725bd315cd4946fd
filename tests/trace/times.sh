#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='-k and --time, against the clocks that the workload reads'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/clocks.sh"

test_setup 'build_ticks'

for clock in realtime:0 monotonic:1 monotonic_raw:4 boottime:7 tai:11; do
	id=${clock#*:} clock=${clock%:*}
	test_expect_success "a probe has the times of $clock, in trace and for perf script" '
		perf-bpf trace -k $clock --json --probe "exec=./ticks;tick" -- ./ticks $id spans >out &&
		json_times out >times &&
		expect_between spans times &&
		perf-bpf record -k $clock --probe "exec=./ticks;tick" -- ./ticks $id spans &&
		perf script --ns -F time | tr -d " .:" >times &&
		expect_between spans times &&
		perf evlist -v >attrs &&
		expect_grep "use_clockid: 1" attrs &&
		expect_eq "$(perf report --header-only | grep "^# clockid:")" "# clockid: $clock ($id)"
	'
done

test_expect_success 'perf script gives the time of day, and the tasks have that clock too' '
	perf-bpf record -k boottime --call-graph bpf --probe "exec=./ticks;tick" -- ./ticks 0 spans &&
	perf script --ns -G -F tod | date -f - +%s%N >times &&
	awk "{ printf \"%s000000 %s999999\n\", substr(\$1, 1, 13) - 1, substr(\$2, 1, 13) + 1 }" OFMT=%.0f CONVFMT=%.0f spans >wide &&
	expect_between wide times &&
	before=$EPOCHSECONDS &&
	perf-bpf record -k realtime --call-graph bpf --probe "exec=./ticks;tick" -- ./ticks 0 spans &&
	perf script --show-task-events -F comm,time,ip,sym >out &&
	expect_eq "$(grep -c " main$" out)" 10 &&
	test "$(sed -nE "s/^ *ticks +([0-9]+)\..*PERF_RECORD_EXIT.*/\1/p" out)" -ge "$before"
'

test_expect_success 'text has the seconds of that clock, and stacks keep their names' '
	perf-bpf trace -k realtime -g --probe "exec=./ticks;tick" -- ./ticks 0 spans >out &&
	sed -nE "s/^([0-9]+)\.([0-9]{6}) .*/\1\2/p" out >times &&
	sed -E "s/...( |$)/\1/g" spans >microseconds &&
	expect_between microseconds times &&
	expect_eq "$(grep -c "^	tick (ticks)" out)" 10
'

test_expect_success '--time prints the local time of day' '
	export TZ=NPT-5:45 &&
	perf-bpf trace --time --probe "exec=./ticks;tick" -- ./ticks 0 spans >out &&
	while read -r from to; do date -d "@${from::-9}" +%F; done <spans >days &&
	cut -d " " -f 1 out | paste -d " " days - | date -f - +%s%6N >times &&
	sed -E "s/...( |$)/\1/g" spans >microseconds &&
	expect_between microseconds times
'

test_expect_success 'in JSON it adds a key, and time_ns stays on its clock' '
	TZ=NST3:30 perf-bpf trace --time --json --probe "exec=./ticks;tick" -- ./ticks 0 spans >out &&
	expect_grep "[0-9]-03:30\"" out &&
	jq -r .time out | date -f - +%s%N >times &&
	expect_between spans times &&
	perf-bpf trace --time --json --probe "exec=./ticks;tick" -- ./ticks 1 spans >out &&
	json_times out >times &&
	expect_between spans times
'

test_expect_success 'a table has the time at which it is printed' '
	before=$EPOCHSECONDS &&
	perf-bpf trace --time --json --count --probe "exec=./ticks;tick" -- ./ticks 0 spans >out &&
	seconds=$(date -d "$(jq -r .time out)" +%s) &&
	test "$seconds" -ge "$before" && test "$seconds" -le $EPOCHSECONDS &&
	perf-bpf trace --time --count --probe "exec=./ticks;tick" -- ./ticks 0 spans >out &&
	expect_grep -E "^tick at [0-9:]{8}\.[0-9]{6}:$" out &&
	expect_error "time of day" perf-bpf trace --time -k raw --probe "exec=./ticks;tick" true
'

test_done
