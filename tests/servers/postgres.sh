#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="PostgreSQL's USDT markers, judged by its log"
. "$(dirname "$0")/../lib/test.sh"
. "$(dirname "$0")/../lib/servers.sh"

test_setup 'start_postgres'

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

test_done
