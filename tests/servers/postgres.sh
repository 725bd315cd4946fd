#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description="PostgreSQL's USDT markers, judged by its log"
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/servers.sh"
. "$SOURCE_DIR/tests/lib/cookbook.sh"

test_setup 'start_postgres'

# has_backends N: a backend outlives its client, and -p refuses a process that has gone.
has_backends() {
	[ "$(pgrep -c -P "$POSTGRES_PID" -f '\[local\]')" = "$1" ]
}

test_expect_success 'each query ends at its marker, or in the error handler if it is cancelled' '
	: >"$POSTGRES_LOG" &&
	cat >queries.sql <<-\EOF &&
	select 1;
	\connect
	select count(*) from generate_series(1, 1000);
	begin;
	savepoint s;
	set local statement_timeout = 50;
	select pg_sleep(600);
	rollback;
	EOF
	perf-bpf trace -p $POSTGRES_PID --json -o out \
		--probe "exec=$POSTGRES;%query__done q=\$arg1:string" \
		--probe "exec=$POSTGRES;AbortCurrentTransaction" \
		--probe "exec=$POSTGRES;%query__start q=\$arg1:string" -- psql -Xq -f queries.sql &&
	queries() {
		jq -r --arg name "$1" "select(.event | endswith(\$name)) | [.pid, .fields.q] | @tsv" out
	} &&
	postgres_statements | cut -f1,3 >succeeded &&
	sed -n "s/ STATEMENT:  /\t/p" "$POSTGRES_LOG" >cancelled &&
	expect_eq "$(wc -l <succeeded)" 6 &&
	expect_eq "$(wc -l <cancelled)" 1 &&
	expect_grep "ERROR:  canceling statement due to statement timeout" "$POSTGRES_LOG" &&
	expect_eq "$(queries query__done)" "$(cat succeeded)" &&
	expect_eq "$(queries AbortCurrentTransaction | cut -f1)" "$(cut -f1 cancelled)" &&
	expect_eq "$(queries query__start | sort)" "$(sort succeeded cancelled)"
'

# One connection is open before the run, as those of a pool are. It waits for the file "go".
open_connection() {
	wait_until has_backends 0 && : >"$POSTGRES_LOG" && mkfifo go || return
	psql -Xq -o /dev/null -f go &
	early=$!
	wait_until has_backends 1
}

run_queries() {
	echo 'select 1; select pg_sleep(0.25);' >go &&
		psql -Xq -o /dev/null <<-\EOF && wait "$early"
			select 1 / 0;
			set statement_timeout = 300;
			select pg_sleep(600);
		EOF
}

# expect_slow_queries <"PID TEXT END MICROSECONDS", with tabs: they are those of the log.
expect_slow_queries() {
	local pid text end time
	sort >actual && expect_eq "$(wc -l <actual)" 2 || return

	IFS=$'\t' read -r pid time text < <(postgres_statements | awk '$2 > 200') &&
		expect_grep -F "$pid	$text	query__done	" actual &&
		expect_between $((${time/./} - 50000)) "$(grep "^$pid" actual | cut -f4)" \
			$((${time/./} + 50000)) || return

	IFS=$'\t' read -r pid text end time < <(grep -v "^$pid" actual) &&
		expect_grep "^$pid ERROR:  canceling statement due to statement timeout" "$POSTGRES_LOG" &&
		expect_eq "$(grep "^$pid STATEMENT" "$POSTGRES_LOG" | tail -n 1)" "$pid STATEMENT:  $text" &&
		expect_eq "$end" AbortCurrentTransaction && expect_between 300000 "$time" 500000
}

test_expect_success 'cookbook: the slow queries, with the one that was cancelled' '
	open_connection &&
	live_recipe queries run_queries &&
	expect_grep " 5 hits, 2 kept, 3 filtered, 0 lost, 0 failed reads" stderr &&
	sed -E "s|.* postgres/([0-9]+) +query: q=\"(.*)\" end=(.*) duration=|\1\t\2\t\3\t|" out |
		in_microseconds | expect_slow_queries
'

test_expect_success 'cookbook: the same, recorded, and read by stock perf' '
	open_connection &&
	extract_recipe queries && sed -i "s/perf-bpf trace/perf-bpf record/" queries.sh &&
	watch_recipe queries run_queries &&
	perf script -F tid,trace |
		sed -E "s|^ *([0-9]+) .*q=\"(.*)\" end=(.*) duration=(.*)...$|\1\t\2\t\3\t\4|" | expect_slow_queries
'

lock_waiters() {
	psql -XAt -c "select count(*), wait_event from pg_stat_activity where wait_event_type = 'LWLock'
		group by 2" >waiters && grep -q '^3|' waiters
}

# ALTER SYSTEM holds a lock while it reads this file. So the first one stays there until the FIFO is
# opened, and each of the others waits once, for 100 ms or more.
queue_for_lock() {
	local file=$PGHOST/data/postgresql.auto.conf clients=()
	rm "$file" && mkfifo -m 666 "$file" || return
	for _ in 1 2 3 4; do
		psql -Xq -c 'alter system reset work_mem' &
		clients+=($!)
	done
	wait_until lock_waiters && psql -Xq -o /dev/null -c 'select pg_sleep(0.1)'
	: >"$file" && wait "${clients[@]}"
}

test_expect_success 'cookbook: the waits for an LWLock are those in pg_stat_activity' '
	wait_until has_backends 0 && : >"$POSTGRES_LOG" &&
	live_recipe lwlocks queue_for_lock &&
	read -r min _ _ _ p99 max count lock < <(in_microseconds <out | sed -n 3p) &&
	expect_eq "$count|$lock" "$(grep "^3|" waiters)" &&
	longest=$(postgres_statements | grep "alter system" | cut -f2 | tr -d . | sort -n | tail -n 1) &&
	expect_between 100000 $min $max &&
	expect_between $min $max $((longest * 101 / 100)) &&
	expect_between $((max * 97 / 100)) $p99 $max
'

test_done
