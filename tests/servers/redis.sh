#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description="Redis's commands, judged by its own statistics"
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/servers.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

test_setup 'start_redis'

test_expect_success 'the calls of each command are those in INFO commandstats' '
	"${REDIS_CLI[@]}" config resetstat &&
	perf-bpf trace -p $REDIS_PID --json -o out --count --by name \
		--probe "exec=$REDIS;call name=c->cmd->fullname:string" -- \
		redis-benchmark -s "$REDIS_SOCKET" -q -n 2000 -c 4 -P 5 -t set,get,incr,lrange_100 &&
	redis_commands | grep -v "^config|resetstat" | cut -f1,2 >expected &&
	expect_grep -P "^incr\t2000$" expected &&
	jq -r "[.by.name, .count] | @tsv" out | sort >actual &&
	test_cmp expected actual
'

test_expect_success 'the statistics of its own durations are those of the slow log' '
	"${REDIS_CLI[@]}" config set slowlog-log-slower-than 0 slowlog-max-len 1000 &&
	"${REDIS_CLI[@]}" slowlog reset &&
	perf-bpf trace -p $REDIS_PID --json -o out --probe "exec=$REDIS;slowlogPushEntryIfNeeded" \
		--filter "c->cmd->fullname == lpush" --stats duration -- \
		redis-benchmark -s "$REDIS_SOCKET" -q -n 500 -c 2 -t lpush &&
	"${REDIS_CLI[@]}" --json slowlog get 1000 |
		jq -c "map(select(.[3][0] == \"LPUSH\")[2]) | sort | [length, add, min, .[249], max]" >expected &&
	jq -c "[.count, .sum, .min, .p50, .max]" out | test_cmp expected -
'

test_expect_success 'its functions are found without a file, and malloc is that of jemalloc' '
	"${REDIS_CLI[@]}" config resetstat &&
	perf-bpf trace -p $REDIS_PID --json -o out --by func --probe setCommand,getCommand -- \
		redis-benchmark -s "$REDIS_SOCKET" -q -n 300 -c 2 -t set,get &&
	redis_commands | sed -nE "s/^([gs]et)\t([0-9]+).*/\1Command\t\2/p" >expected &&
	jq -r "[.by.func, .count] | @tsv" out | sort | test_cmp expected - &&
	perf-bpf trace -p $REDIS_PID --dry-run --probe malloc --probe "c=uprobe:libc:malloc" 2>stderr &&
	expect_grep "probing .malloc. in .*libjemalloc" stderr &&
	expect_grep "takes .malloc. from .*write .exec=libjemalloc;malloc." stderr
'

run_commands() {
	"${REDIS_CLI[@]}" config resetstat && "${REDIS_CLI[@]}" slowlog reset &&
		redis-benchmark -s "$REDIS_SOCKET" -q -n 200 -c 2 &&
		"${REDIS_CLI[@]}" -r 2 debug sleep 0.05 # not a wait: the time that is measured
}

test_expect_success 'cookbook: the top ten commands have the calls and times that Redis gives' '
	"${REDIS_CLI[@]}" config set slowlog-max-len 100000 &&
	live_recipe commands run_commands &&
	redis_commands | cut -f1,2 >calls &&
	"${REDIS_CLI[@]}" --json slowlog get -1 |
		jq -r "group_by(.[3][0])[] | [(.[0][3][0] | ascii_downcase), (map(.[2]) | max)] | @tsv" >longest &&
	in_microseconds <out | sed -n 3,12p >rows &&
	sort -c -s -k5nr rows &&
	while read -r _ _ _ _ p99 max count name; do
		expect_grep -Fx "$name	$count" calls &&
		logged=$(grep "^$name	" longest | cut -f2) &&
		test $max -ge $((logged * 99 / 100 - 1)) || return 1
	done <rows &&
	read -r _ _ _ _ p99 max _ <<<"$(grep " debug$" rows)" && logged=$(grep ^debug longest | cut -f2) &&
	expect_between $((logged * 98 / 100)) $p99 $max && expect_between 50000 $max $((logged + 50000)) &&
	hits=$(awk "{ n += \$2 } END { print n }" calls) &&
	expect_grep "(and $(($(wc -l <calls) - 10)) more rows, with $(awk "{ n += \$7 } END { print $hits - n }" rows) hits)" out
'

set_values() {
	local size
	for size in 0 10 300 60000 70000 1000000; do
		yes | head -c $size | "${REDIS_CLI[@]}" -x set "key:$size" || return
	done
	"${REDIS_CLI[@]}" set number 12345
}

test_expect_success 'cookbook: the large values have the lengths that STRLEN gives' '
	live_recipe values set_values &&
	for key in key:1000000 key:70000; do
		echo "$("${REDIS_CLI[@]}" strlen $key) 1 $key" || return 1
	done >expected &&
	awk "NR > 2 { print \$1, \$(NF - 1), \$NF }" out | test_cmp expected - &&
	expect_grep " 7 hits, 2 kept, 5 filtered, 0 lost, 0 failed reads" stderr
'

test_done
