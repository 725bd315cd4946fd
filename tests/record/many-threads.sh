#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the descriptors that -p needs for a process with many threads'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/threads.sh"

THREADS=4000

test_setup 'build_threads'

test_expect_success 'counting takes one descriptor for each thread, and no ring' '
	start $THREADS && observe 4200 trace --count --probe "exec=./w;f" &&
	expect_summary f hits=$((THREADS + 2)) kept=$((THREADS + 2)) &&
	expect_events $((THREADS + 10)) && expect_no_grep -E "^(warning|notice)" stderr
'

test_expect_success 'a histogram of durations takes at most two' '
	start 300 && observe 750 trace --hist "\$duration" --probe "exec=./w;f%return" &&
	expect_summary f__return hits=302 kept=302 unmatched=0 &&
	expect_events 610 && expect_no_grep -E "^(warning|notice)" stderr
'

test_expect_success 'more probes than that still fit, and count only the target' '
	start 300 && mkdir other &&
	prlimit --nofile=750 perf-bpf trace --count --summary summary.json -p $pid \
		--probe "exec=./w;f" --probe "exec=./w;g" --probe "exec=./w;h" -- sh -c "
		touch go other/go; cd other; ../w 5 &
		until [ -e finished ] && [ -e ../finished ]; do sleep 0.05; done; kill \$!" 2>stderr &&
	expect_summary f hits=302 && expect_summary g hits=302 && expect_summary h hits=302 &&
	expect_grep "^notice: the probes are installed in every process" stderr
'

test_expect_success 'without rings, a set-ID exec still draws a warning' '
	for command in "setpriv --euid 65534 true" /bin/true; do
		rm -f go finished &&
		{ sh -c "until [ -e go ]; do sleep 0.01; done; $command; touch finished; exec sleep 60" & } &&
		pid=$! && test_when_finished "kill $pid" &&
		observe 1024 trace --count --probe "exec=./w;f" && cat stderr >>both || return 1
	done &&
	expect_eq "$(grep -c "^warning: process [0-9]* went unobserved .*set-ID program (.true.)" both)" 1 &&
	expect_no_grep unobserved stderr
'

test_expect_success 'a refusal gives a number that is enough, and suggests -G' '
	for options in "trace --count --probe exec=./w;f" "record --probe exec=./w;f" \
		"record --call-graph bpf --probe exec=./w;f" profile; do
		start 300 &&
		expect_error "301 threads, but the limit is 250" \
			prlimit --nofile=250 perf-bpf $options -p $pid -- true &&
		expect_grep "^hint: .*ulimit -n.* -G" stderr &&
		observe "$(sed -n "s/.*needs \([0-9]*\) descriptors.*/\1/p" stderr)" $options &&
		{ [ "$options" = profile ] || expect_summary f hits=302 kept=302; } || return 1
	done
'

test_done
