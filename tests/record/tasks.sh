#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record: running processes and threads'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_expect_success '-p follows present and future threads and children, and ends with them' '
	{ faulter touch=1000 idle=go mark=ready wait=go touch=100 thread=20 child=3 & } &&
	target=$! &&
	wait_until test -e ready &&
	start_recording -e faults -c 1 -p $target &&
	faulter touch=1000 mark=go &&
	wait $target && wait $recorder &&
	expect_touches 133
'

test_expect_success '-p takes in a child that already runs' '
	{ sh -c "faulter mark=ready wait=go touch=9; true" & } &&
	target=$! &&
	wait_until test -e ready &&
	start_recording -e faults -c 1 -p $target &&
	touch go && wait $target && wait $recorder &&
	expect_touches 9
'

test_expect_success '-t observes one thread' '
	{ faulter idle=go mark=ready wait=go touch=100 thread=20 & } &&
	target=$! &&
	wait_until test -e ready &&
	start_recording -e faults -c 1 -t "$(ls /proc/$target/task | grep -vx $target)" &&
	touch go && wait $target && wait $recorder &&
	expect_touches 10
'

test_expect_success 'a signal ends a run without a command with status 0; the target goes on' '
	{ faulter mark=ready wait=go touch=8 mark=done wait=end exit=6 & } &&
	target=$! &&
	wait_until test -e ready &&
	start_recording -e faults -c 1 -p $target &&
	touch go && wait_until test -e done &&
	stop_recording &&
	expect_touches 8 &&
	touch end &&
	test_expect_code 6 wait $target
'

test_expect_success 'with -p, a command only sets how long the run lasts' '
	{ faulter mark=ready wait=go touch=8 mark=done wait=end & } &&
	target=$! &&
	wait_until test -e ready &&
	record_faults -p $target -- faulter touch=1000 mark=go wait=done &&
	expect_touches 8 &&
	record_faults -p $target -- faulter mark=end wait=never &&
	wait $target
'

test_expect_success 'threads that start while we attach give no sample twice' '
	{ faulter mark=ready spawn=1000000000 & } &&
	target=$! &&
	test_when_finished "kill $target" &&
	wait_until test -e ready &&
	for round in 1 2 3
	do
		record_faults -p $target -- await cpu $target 50 &&
		quietly perf script -F tid,ip,sym >script &&
		awk "\$3 == \"touch\" { print \$1 }" script >tids &&
		test -s tids &&
		expect_eq "$(sort tids | uniq -d)" "" || return 1
	done
'

test_expect_success 'a child that escapes by a set-ID exec draws a warning, however brief it is' '
	record_faults -q -- sh -c "setpriv --euid 65534 true; true" 2>stderr &&
	expect_grep "^warning: process [0-9]* went unobserved after executing a set-ID program (.true.)" stderr &&
	record_faults -q -- setpriv --euid 65534 true 2>stderr &&
	expect_grep "went unobserved" stderr &&
	quietly record_faults -q -- sh -c "for i in \$(seq 50); do /bin/true & done; wait"
'

test_expect_success 'an exec by a second thread is no escape' '
	build_workload w <<-\EOF &&
	#include <pthread.h>
	#include <unistd.h>
	static void *run(void *unused) { return (void *)(long)execlp("await", "await", "rounds", NULL); }
	int main(void) { pthread_t thread; pthread_create(&thread, NULL, run, NULL); pause(); }
	EOF
	quietly record_faults -q -- ./w
'

test_done
