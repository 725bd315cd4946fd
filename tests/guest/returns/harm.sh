#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='probes spare coroutines and userfaultfd servers on each kernel'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/returns.sh"

on_host '
	. "$SOURCE_DIR/tests/lib/returns.sh" &&
	write_fault_server && gcc -O2 -g faults.c -o faults &&
	write_coroutines &&
	cat >>coroutines.c <<-\EOF &&
	FUNCTION long co_plain(long n) { return n + 1; }
	FUNCTION long co_tail(long n) { return co_enter(n + 1); }
	__attribute__((destructor)) static void more(void) { printf("%ld\n", co_tail(co_plain(0))); }
	EOF
	gcc -O2 -g -DOWN coroutines.c -o co
'

test_expect_success 'one event has return instructions, a tail call and a return probe' '
	expect_rows "./co;co_*%return n" "6 co_enter" "5 co_leave" "1 co_plain" "1 co_tail" -- ./co &&
	expect_no_grep warning stderr
'

test_expect_success 'an argument does not wait for a userfaultfd server' '
	expect_faults_served "exec=./faults;place"
'

test_done
