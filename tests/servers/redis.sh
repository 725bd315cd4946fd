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

test_done
