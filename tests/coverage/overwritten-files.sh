#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='a probed file that is overwritten in place'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/pages.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_setup '
	write_caller &&
	gcc -O2 -g -o old caller.c -xc - <<<"long f(long x) { return x + 1; }" &&
	gcc -O2 -g -o new caller.c -xc - <<<"long f(long x) { return x * 1000; }"
'

test_expect_success 'its probes are removed first, and those of other files go on' '
	cp old prog &&
	count --probe "exec=./prog;f%return x" --probe "exec=libc;alarm" -- \
		sh -c "./prog && cp new prog && ./prog" &&
	expect_results "10 9000" &&
	expect_summary f__return hits=10 &&
	expect_summary alarm hits=2 &&
	expect_grep "^warning: .*prog. was opened for writing" stderr &&
	expect_eq "$(grep -c ^warning stderr)" 1
'

test_expect_success 'the same with many sites' '
	{ for i in $(seq 300); do echo "long f$i(long x) { return x + $i; }"; done && echo "long f(long x) { return x; }"; } >many.c &&
	gcc -O2 -o prog caller.c many.c &&
	count --probe "exec=./prog;f=f*" -- sh -c "./prog && cp new prog && ./prog" &&
	expect_results "9 9000" &&
	expect_grep "was opened for writing" stderr
'

test_expect_success 'touch and chmod leave the probes on' '
	cp old prog &&
	count --probe "exec=./prog;f" -- sh -c "./prog && touch prog && chmod 700 prog && ./prog" &&
	expect_summary f hits=20
'

test_expect_success 'a stopped run does not hold the writer up' '
	cp old prog &&
	{ sleep 100 & } &&
	sleeper=$! &&
	test_when_finished "kill $sleeper" &&
	start_recording --probe "exec=./prog;f" -p $sleeper &&
	kill -STOP $recorder &&
	wait_until grep -q "^State:.T" /proc/$recorder/status &&
	timeout 30 cp new prog &&
	stop_recording &&
	expect_grep "was opened for writing" recorder.log
'

test_expect_success 'a file that is open for writing has no lease, and is watched instead' '
	build_library lib/libf.so.1 1 &&
	gcc -O2 -o plain caller.c lib/libf.so.1 -Wl,-rpath,"$PWD/lib" &&
	count --probe "exec=libf;f" 3>>lib/libf.so.1 -- sh -c "
		./plain && echo >&3 && until grep -q ^warning stderr; do sleep 0.02; done && ./plain" &&
	expect_summary f hits=10 &&
	expect_grep "was changed in place" stderr &&
	expect_no_probes
'

test_done
