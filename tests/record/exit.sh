#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record: exit status, signals, bad input and what becomes of the file'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_expect_success 'the exit status is that of the command' '
	test_expect_code 7 record_faults -- faulter touch=5 exit=7 &&
	expect_touches 5 &&
	test_expect_code 137 record_faults -- sh -c "kill -KILL \$\$"
'

test_expect_success 'the earlier file becomes .old' '
	record_faults -- faulter touch=1 &&
	record_faults -- faulter touch=2 &&
	expect_touches 2 &&
	expect_touches 1 perf.data.old
'

# leave_earlier_files: perf.data and perf.data.old, with their checksums in ./expected.
leave_earlier_files() {
	echo newer >perf.data && echo older >perf.data.old && cksum perf.data* >expected
}

test_expect_success 'a command that cannot run gives 127 or 126 and leaves both files alone' '
	leave_earlier_files &&
	test_expect_code 127 record_faults -- ./absent 2>stderr &&
	expect_grep "cannot run .\./absent.: No such file" stderr &&
	test_expect_code 126 record_faults -- ./expected &&
	cksum perf.data* | test_cmp expected -
'

test_expect_success 'a summary is neither emptied nor made by a run that never starts' '
	echo earlier >summary.json &&
	test_expect_code 127 record_faults --summary summary.json -- ./absent &&
	test_expect_code 127 record_faults --summary new.json -- ./absent &&
	expect_eq "$(cat summary.json)" earlier &&
	test ! -e new.json
'

while IFS="|" read -r message options; do
	test_expect_success "refused before anything happens: $options" "
		leave_earlier_files &&
		expect_error \"$message\" perf-bpf record $options -- touch ran &&
		test ! -e ran &&
		cksum perf.data* | test_cmp expected -
	"
done <<'EOF'
no option --kcore|--kcore
no option -W|-W
--call-graph|--call-grph fp
page-faults|-e page-fault
no '}' closes|-e '{cs,faults'
no '/' closes|-e cs/period=1
no term 'perod'|-e cs/perod=1/
'x' is not a number|-e cs/period=x/
modifier 'S'|-e '{cs,faults}:S'
not a list of modifiers|-e cs:x
must follow the -e|--filter 'a > 1' -e cs
tracepoints and probes only|-e cs --filter 'a > 1'
-F and -c|-F 10 -c 10
'0' is not a number|-c 0
neither a number of pages|-m 1X
at most 2G|-m 4G
not one of fp, dwarf|--call-graph frames
only hardware events|-e cs --call-graph lbr
branch records need|-e cpu-clock -b
not one of monotonic|-k sundial
no running process 2147483647|-p 2147483647
not the number of a thread|-t one
no user 'no such user'|-u 'no such user'
not a list of CPUs|-C 1-0
CPU 8191 is not online|-C 8191
rising ranges|-D 20-10
nothing would be recorded|-D -1
not a level|--compression-level=23
not a size|--max-size 10
not 'signal'|--switch-output=soon
needs --switch-output|--switch-max-files 2
need a regular file|--switch-output -o /dev/null
not fifo:CTL|--control ctl
not a FIFO|--control fifo:expected
descriptor 99 is not open|--control fd:99
cannot create 'absent/perf.data'|-o absent/perf.data
Is a directory|-o .
cannot write to 'absent/summary'|--summary absent/summary
names the output file|--summary ./perf.data
No space left|-o /dev/full
EOF

for signal in HUP INT QUIT TERM USR1 USR2 ALRM; do
	test_expect_success "SIG$signal ends the run in good order, and the command with it" '
		test_expect_code 143 env --default-signal perf-bpf record -e faults -c 1 -- \
			faulter touch=30 parent=$(kill -l $signal) wait=never &&
		expect_eq "$(touches)" 30 &&
		perf buildid-list >ids &&
		expect_grep faulter ids
	'
done

test_expect_success 'under nohup, a hang-up does not end the run' '
	nohup perf-bpf record -e faults -c 1 -- sh -c "kill -HUP \$PPID; await rounds; faulter touch=4" &&
	expect_touches 4
'

test_expect_success 'the file is complete before a slow command has left' '
	test_expect_code 5 record_faults -- sh -c "
		trap \"perf buildid-list >ids; exit 5\" TERM
		faulter touch=3; kill -INT \$PPID; while :; do sleep 0.01; done" &&
	expect_grep faulter ids
'

# Only the first 32 signals are compared: the next one is the C library's own.
test_expect_success 'the command gets our signals, limits and descriptors as they were' '
	show="grep ^Sig[BI] /proc/self/status | cut -c 1-7,17-; ulimit -Sn; ls /proc/self/fd" &&
	(
		ulimit -Sn 200 &&
		sh -c "$show" >expected &&
		record_faults --summary summary.json -- sh -c "$show" >actual
	) &&
	test_cmp expected actual
'

for option in -q -z; do
	test_expect_success "after SIGKILL the file is readable ($option)" '
		{ perf-bpf record $option -e faults -c 1 -- faulter touch=500 wait=end mark=left & } &&
		recorder=$! &&
		all_written() { test "$(touches 2>/dev/null)" = 500; } &&
		wait_until all_written &&
		kill -KILL $recorder &&
		test_expect_code 137 wait $recorder &&
		touch end &&
		wait_until test -e left &&
		expect_touches 500
	'

	test_expect_success "on a full disk the file is readable and the counts add up ($option)" '
		mkdir disk &&
		unshare -m sh -c "mount -t tmpfs -o size=64k none disk || exit
			taskset -c $ONE_CPU perf-bpf record $option -e faults -c 1 -o disk/perf.data \
				--summary summary.json -- faulter touch=60000 wait=never 2>stderr
			echo \$? >status; cp disk/perf.data ." &&
		expect_eq "$(cat status)" 125 &&
		expect_grep "No space left on device" stderr &&
		expect_grep "samples could not be written" stderr &&
		test "$(touches)" -gt 0 &&
		test "$(touches perf.data "$PERF_6_12")" -gt 0 &&
		expect_summary faults kept=$(all_samples)
	'
done

test_expect_success 'SIGKILL between the two writes that finish the file leaves it whole' '
	{ strace -f -o calls -e pwrite64 -e inject=pwrite64:delay_enter=1s setsid sh -c \
		"echo \$\$ >pid; exec perf-bpf record -e faults -c 1 -- faulter touch=9" & } &&
	wait_until grep -qs PERFILE2 calls &&
	kill -KILL -- -"$(cat pid)" &&
	test_expect_code 137 wait $! &&
	expect_grep "killed by SIGKILL" calls &&
	expect_touches 9 &&
	perf buildid-list >ids &&
	expect_grep faulter ids
'

test_expect_success 'a disk that fills up while the file is finished leaves it a stream' '
	expect_error "No space left" strace -f -o calls -e inject=pwrite64:error=ENOSPC \
		perf-bpf record -e faults -c 1 -- faulter touch=9 &&
	expect_touches 9
'

# With two buffers, the file could fill up with the samples of one before the other's mappings came.
test_expect_success 'a limit on file size is an error, not a signal' '
	expect_error "File too large" prlimit --fsize=65536 \
		taskset -c $ONE_CPU perf-bpf record -e page-faults -c 1 -- faulter touch=5000 &&
	test "$(touches)" -gt 0
'

test_expect_success 'a reader that goes away ends the run' '
	{ record_faults -o - -- faulter touch=60000 wait=never 2>stderr; echo $? >status; } |
		head -c 5000 >/dev/null &&
	expect_eq "$(cat status)" 125 &&
	test_must_be_empty stderr
'

test_expect_success 'a signal gets through while the reader has stopped' '
	mkfifo fifo &&
	expect_error "has stopped reading" record_faults -o fifo --summary summary.json -- \
		faulter touch=60000 parent=15 wait=never 5<>fifo &&
	test "$(summary_field page-faults lost)" -gt 0 &&
	test "$(summary_field page-faults hits)" -ge 60000
'

test_expect_success 'a signal ends the wait for a reader, and the command is not started' '
	mkfifo fifo &&
	{ perf-bpf record -e cs -o fifo -- touch ran 2>stderr & } &&
	recorder=$! &&
	wait_until pgrep -P $recorder &&
	kill -TERM $recorder &&
	test_expect_code 125 wait $recorder &&
	expect_grep "cannot write to .fifo.: Interrupted" stderr &&
	test ! -e ran
'

test_done
