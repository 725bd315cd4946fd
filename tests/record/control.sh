#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record: delays, control, flight recording and series of files'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

# nr_files_is N: of the finished ones.
nr_files_is() {
	[ "$(compgen -G 'perf.data.2???????????????' | wc -l)" = "$1" ]
}

touches_by_file() {
	local file
	for file in perf.data.2*; do
		touches "$file" || echo failed
	done | paste -sd ' '
}

test_expect_success '--control switches events at exact points' '
	mkfifo ctl ack &&
	record_faults -D -1 --control fifo:ctl,ack -- faulter touch=1000 control=enable touch=1 \
		child=20 control=disable touch=1000 child=1000 control=ENABLE thread=300 \
		control=evlist control=dance 2>stderr &&
	expect_touches 321 &&
	expect_eq "$(grep ^Events stderr | paste -sd ,)" \
		"Events disabled,Events enabled,Events disabled,Events enabled" &&
	expect_grep -x page-faults stderr &&
	expect_grep "^warning: --control ignores .dance" stderr
'

test_expect_success '--control takes descriptors and CRLF; stop ends the run' '
	mkfifo ctl ack &&
	record_faults --control fd:5,6 -- faulter touch=12 "control=$(printf " stop\r")" touch=50 \
		wait=never 5<>ctl 6<>ack &&
	expect_touches 12
'

test_expect_success 'the end of the commands does not end the run' '
	printf ping | record_faults --control fd:0 -- sh -c "await rounds; faulter touch=3" &&
	expect_touches 3
'

test_expect_success '-D leaves out the start, but not its mappings' '
	{ record_faults -D 1500 -- faulter touch=1000 wait=go touch=40 2>log & } &&
	wait_until grep -qs "Events enabled" log &&
	touch go && wait $! &&
	expect_touches 40
'

test_expect_success '-D with ranges switches on and off' '
	{ record_faults -D 0-10,20-30 -- faulter wait=go touch=40 2>log & } &&
	over() { test "$(grep -s ^Events log | cut -c 8 | paste -sd "")" = ded; } &&
	wait_until over &&
	touch go && wait $! &&
	expect_touches 0
'

test_expect_success '--overwrite keeps the newest samples, with their symbols' '
	record_faults --overwrite -m 4 --summary summary.json -- faulter touch=5000 thread=7 &&
	quietly perf script -F pid,tid,ip,sym >script &&
	expect_eq "$(tr / " " <script | awk "\$NF == \"touch\" && \$1 != \$2" | wc -l)" 7 &&
	test "$(touches)" -gt 300 && test "$(touches)" -lt $((512 * $(nproc --all))) &&
	expect_summary page-faults kept=$(all_samples) overwrite=true
'

test_expect_success 'a flight recorder and an ordinary event share a file' '
	perf-bpf record -c 1 -m 16 -e faults/overwrite/,minor-faults -- faulter touch=100 child=10 &&
	expect_touches 220
'

for options in "" --overwrite "--overwrite --tail-synthesize" -z; do
	test_expect_success "SIGUSR2 starts a file that can be read alone ($options)" '
		{ perf-bpf record -e faults -c 1 --switch-output --summary summary.json $options -- \
			sh -c "faulter touch=11 mark=1 wait=go1 child=22 mark=2 wait=go2 touch=33; true" & } &&
		recorder=$! &&
		for n in 1 2
		do
			wait_until test -e $n &&
			kill -USR2 $recorder &&
			wait_until nr_files_is $n &&
			touch go$n || return 1
		done &&
		wait $recorder &&
		expect_eq "$(touches_by_file)" "11 22 33" &&
		test ! -e perf.data &&
		expect_summary faults kept=$(for file in perf.data.2*; do
			perf script -i $file -F tid; done | wc -l)
	'
done

test_expect_success 'switching by size loses no sample and no symbol' '
	mkfifo ctl ack &&
	record_faults --switch-output=20K --control fifo:ctl,ack -- \
		sh -c "for i in 1 2 3 4 5; do faulter touch=1000 control=ping child=100; done" &&
	test "$(ls perf.data.2* | wc -l)" -ge 3 &&
	expect_eq $(($(touches_by_file | tr " " +))) 5500
'

test_expect_success 'switching by time, with only the newest files kept' '
	{ record_faults --switch-output=1s --switch-max-files 2 -- faulter wait=go touch=4 2>log & } &&
	wait_until nr_files_is 2 &&
	touch go && wait $! &&
	test "$(grep -c ^wrote log)" -ge 3 &&
	nr_files_is 2 &&
	expect_eq $(($(touches_by_file | tr " " +))) 4
'

test_expect_success '--timestamp-filename' '
	record_faults --timestamp-filename -- faulter touch=4 &&
	nr_files_is 1 &&
	expect_touches 4 perf.data.2*
'

test_expect_success 'a command that comes as the target exits is still answered' '
	mkfifo late-ctl late-ack && exec 17<>late-ctl 18<>late-ack &&
	{ faulter wait=leave & } && target=$! &&
	{ perf-bpf record -e page-faults -p $target --control fifo:late-ctl,late-ack 17>&- 18>&- & } && run=$! &&
	echo ping >&17 && read -r -t 20 answer <&18 &&
	kill -STOP $run && touch leave && wait $target &&
	echo disable >&17 && kill -CONT $run && wait $run &&
	read -r -t 20 answer <&18 && exec 17>&- 18>&- &&
	expect_eq "$answer" ack
'

test_expect_success '--tail-synthesize describes a running process at the end' '
	{ faulter mark=ready wait=go touch=8 mark=done wait=end & } &&
	target=$! &&
	wait_until test -e ready &&
	record_faults --tail-synthesize -p $target -- sh -c "faulter mark=go wait=done; await rounds" &&
	touch end && wait $target &&
	expect_touches 8
'

test_expect_success '--max-size ends the run' '
	record_faults --max-size 100K -- faulter touch=5000 wait=never 2>stderr &&
	expect_grep "reached --max-size" stderr &&
	test "$(stat -c %s perf.data)" -ge 102400 &&
	test "$(touches)" -gt 3000
'

test_done
