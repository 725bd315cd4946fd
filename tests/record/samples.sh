#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record: samples, events and the readers of perf.data'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_expect_success 'every fault of the command, its thread and its child is a sample' '
	record_faults --summary summary.json -- faulter touch=100 thread=20 child=3 2>stderr &&
	expect_touches 123 &&
	total=$(all_samples) &&
	expect_summary page-faults hits=$total kept=$total filtered=0 lost=0 &&
	expect_grep -x "page-faults: $total kept, 0 lost" stderr &&
	expect_grep "^wrote $total samples to perf.data" stderr &&
	expect_eq "$(stat -c %a perf.data)" 600
'

test_expect_success 'perf report, evlist and the header agree, without a warning' '
	record_faults -- faulter touch=100 thread=20 child=3 &&
	for perf in "${READERS[@]}"
	do
		quietly "$perf" report --stdio --header -I -n --sort sym >report &&
		expect_grep -E " 123 +\[\.\] touch" report &&
		expect_grep -x "# hostname : $(uname -n)" report &&
		expect_grep -x "# os release : $(uname -r)" report &&
		expect_grep -x "# nrcpus online : $(getconf _NPROCESSORS_ONLN)" report &&
		expect_grep "^# cmdline : .*faulter touch=100" report &&
		expect_grep "^# CPU 0: Core ID [0-9]" report &&
		expect_grep "^# pmu mappings: .*software = 1" report &&
		expect_eq "$("$perf" evlist)" page-faults || return 1
	done &&
	perf script -F time | tr -d " :" | sed -n "1p;\$p" >expected &&
	sed -n "s/^# time of .* sample : //p" report >actual &&
	test_cmp expected actual
'

test_expect_success 'the samples are those that perf record gets' '
	record_faults -- faulter touch=100 thread=20 child=3 &&
	unshare -m perf record -q -N -e page-faults -c 1 -o theirs.data -- faulter touch=100 thread=20 child=3 &&
	for file in perf.data theirs.data
	do
		perf script -i $file -F comm,event,period,ip,sym,symoff,dso >all &&
		awk "/touch/ { \$4 = \"\"; print }" all | uniq -c >$file.txt || return 1
	done &&
	expect_grep "^ *123 faulter 1 page-faults: *touch+0x[0-9a-f]* (/.*/faulter)" perf.data.txt &&
	test_cmp theirs.data.txt perf.data.txt
'

test_expect_success 'the default event samples by time, and -F sets the rate' '
	perf-bpf record -F 997 -- faulter touch=50000 &&
	perf evlist -v >attrs &&
	expect_grep -E "^(cpu-clock|cycles): .*sample_freq *}: 997,.* freq: 1" attrs &&
	test "$(all_samples)" -gt 0
'

test_expect_success 'kernel samples have symbols' '
	perf-bpf record -e context-switches -c 1 -g -- sleep 0.01 && # not a wait: a context switch
	for perf in "${READERS[@]}"
	do
		quietly "$perf" script -F ip,sym,dso >chains &&
		expect_grep -F "do_nanosleep ([kernel.kallsyms])" chains || return 1
	done
'

test_expect_success '-c keeps one in N' '
	perf-bpf record -e page-faults -c 10 -- taskset -c $ONE_CPU faulter touch=1000 &&
	expect_touches 100
'

test_expect_success '-i and --per-thread leave out threads and children' '
	record_faults -i -- faulter touch=100 thread=20 child=3 &&
	expect_touches 100 &&
	record_faults --per-thread -- faulter touch=100 thread=20 child=3 &&
	expect_touches 100
'

test_expect_success 'events with different layouts share a file; terms override options' '
	perf-bpf record -c 1 -e "faults/name=all,call-graph=fp/,minor-faults/name=own,no-inherit/u" \
		-e "page-faults/name=kernel/k" -- faulter touch=100 child=7 &&
	quietly perf script -G -F event,ip,sym >script &&
	expect_eq "$(grep -c " all: .* touch" script)" 107 &&
	expect_eq "$(grep -c " own: .* touch" script)" 100 &&
	expect_no_grep " kernel: .* touch" script
'

test_expect_success 'groups keep their members, names and modifiers' '
	perf-bpf record -c 1 -e "pair{faults,minor-faults}:u,cs" -e "{major-faults,dummy}" \
		-- faulter touch=100 &&
	for perf in "${READERS[@]}"
	do
		quietly "$perf" report --header-only >header &&
		expect_grep -xF "# group: pair{faults,minor-faults}" header &&
		expect_grep -xF "# group: {major-faults,dummy}" header &&
		expect_eq "$(grep -c "^# event .*exclude_kernel = 1" header)" 2 || return 1
	done &&
	expect_touches 200
'

test_expect_success '--call-graph dwarf lets perf unwind to main' '
	record_faults --call-graph dwarf,4096 -- faulter touch=10 &&
	quietly perf script --no-inline -F ip,sym >chains &&
	expect_eq "$(awk -v RS= "\$2 == \"touch\" && \$4 ~ /^fault/ && \$6 == \"main\"" chains |
		grep -c touch)" 10
'

test_expect_success '-g does not undo --call-graph, in either order' '
	record_faults -g --call-graph dwarf,512 -- true &&
	perf evlist -v >first &&
	record_faults --call-graph dwarf,512 -g -- true &&
	perf evlist -v >second &&
	expect_grep "sample_stack_user: 512" first &&
	test_cmp first second
'

test_expect_success '-d gives each fault its address' '
	record_faults -d -T -R --sample-cpu -- faulter touch=50 &&
	quietly perf script -F cpu,addr,ip,sym >script &&
	expect_eq "$(awk "\$NF == \"touch\" { print \$2 }" script | sort -u | grep -c "000$")" 50
'

test_expect_success '-k realtime gives times of day' '
	before=$(date +%s) &&
	record_faults -k CLOCK_REALTIME -- true &&
	after=$(date +%s) &&
	time=$(perf script -F time | sed -n "1s/ *\([0-9]*\).*/\1/p") &&
	test "$before" -le "$time" && test "$time" -le "$after" &&
	perf report --header-only >header &&
	expect_grep "^# clockid: realtime" header
'

test_expect_success 'a run without a sample leaves a file that perf accepts' '
	perf-bpf record -e dummy -- true &&
	expect_touches 0
'

test_expect_success 'lost samples are counted, stored and warned of, even with -q' '
	perf-bpf record -q -e page-faults -c 1 -m 1 --summary summary.json -- \
		faulter parent=19 touch=5000 parent=18 2>stderr &&
	lost=$(summary_field page-faults lost) &&
	test "$lost" -gt 4000 &&
	expect_summary page-faults kept=$(all_samples) hits=$((lost + $(all_samples))) &&
	test "$(summary_field page-faults hits)" -ge 5000 &&
	expect_grep "^warning: page-faults: $lost samples were lost" stderr &&
	perf report --stdio >report 2>&1 &&
	expect_grep -x "# Total Lost Samples: $lost" report
'

test_expect_success 'records that wrap around a small buffer stay whole' '
	mkfifo ctl ack &&
	record_faults -m 4 -g --control fifo:ctl,ack -- \
		faulter $(printf "control=ping touch=20 %.0s" {1..100}) &&
	expect_touches 2000
'

test_expect_success '--dry-run lists events, and runs and writes nothing' '
	perf-bpf record --dry-run -e cs,faults:u -- touch ran >actual &&
	printf "%s\n" cs faults:u | test_cmp - actual &&
	expect_eq "$(ls)" actual
'

test_expect_success '-q prints nothing, and --summary - goes to stdout' '
	quietly record_faults -q --summary - -- true >summary.json &&
	expect_summary page-faults kept=$(all_samples)
'

test_done
