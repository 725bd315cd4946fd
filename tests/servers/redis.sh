#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="Redis's commands, judged by its own statistics"
. "$(dirname "$0")/../lib/test.sh"
. "$(dirname "$0")/../lib/servers.sh"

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

test_done
