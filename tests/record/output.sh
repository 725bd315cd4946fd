#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record: streams, compression and build IDs'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_expect_success '-o - feeds every reader, and the command prints to stderr' '
	record_faults -o - -- sh -c "echo hello; faulter touch=70" >stream 2>stderr &&
	expect_grep -x hello stderr &&
	test ! -e perf.data &&
	for perf in "${READERS[@]}"
	do
		expect_eq "$(cat stream | touches - "$perf")" 70 &&
		cat stream | quietly "$perf" report -i - --stdio -n >report &&
		expect_grep -E " 70 +faulter +faulter +\[\.\] touch" report || return 1
	done
'

test_expect_success 'a stream of more events than one record can name keeps the names' '
	perf-bpf record -o - -c 1 $(printf -- "-e dummy/name=d%s/ " {1..400}) -e faults/name=last/ \
		-- faulter touch=3 >stream &&
	quietly perf script -i - -F event,ip,sym <stream >script &&
	expect_eq "$(grep -c "last: .* touch" script)" 3
'

test_expect_success 'the end of the header of a stream lets perf 6 group its events' '
	perf-bpf record -o - -c 1 -e faults,minor-faults -- faulter touch=3 >stream &&
	cat stream | quietly "$PERF_6_12" report -i - --stdio --group >report &&
	expect_eq "$(grep -c "^# Samples" report)" 1
'

test_expect_success 'a FIFO and /dev/null are written as they are' '
	mkfifo fifo &&
	{ cat fifo >stream & } &&
	record_faults -o fifo -- faulter touch=6 &&
	wait $! &&
	test -p fifo &&
	expect_touches 6 stream &&
	record_faults -o /dev/fd/5 -- faulter touch=7 5>stream &&
	expect_touches 7 stream &&
	record_faults -o /dev/fd/5 -- true 5>/dev/null
'

test_expect_success 'a path with blanks works' '
	mkdir "a b" &&
	record_faults -o "a b/c d" -- faulter touch=6 &&
	expect_touches 6 "a b/c d"
'

test_expect_success '-z shrinks the file and loses nothing' '
	record_faults -o plain.data -- faulter touch=20000 &&
	record_faults -z -- faulter touch=20000 &&
	expect_touches 20000 &&
	test $((3 * $(stat -c %s perf.data))) -lt $(stat -c %s plain.data) &&
	perf report --header-only >header &&
	expect_grep "^# compressed : Zstd, level = 1," header &&
	record_faults -z5 -o - -- faulter touch=3000 >stream &&
	for perf in "${READERS[@]}"
	do
		expect_eq "$(cat stream | touches - "$perf")" 3000 || return 1
	done
'

test_expect_success '-z copes with samples of the largest size' '
	record_faults -z -m 32M --call-graph dwarf,65528 -- faulter touch=20 &&
	expect_touches 20
'

test_expect_success 'build IDs are those of the files that were hit' '
	rm -rf ~/.debug &&
	echo "int unused(void) { return 1; }" | build_workload libunused.so -shared -nostartfiles &&
	cp "$(command -v faulter)" . &&
	record_faults -- env LD_PRELOAD=./libunused.so ./faulter touch=5 &&
	id=$(readelf -n faulter | sed -n "s/.*Build ID: //p") &&
	quietly perf buildid-list >ids &&
	expect_grep -x "$id $PWD/faulter" ids &&
	expect_grep -x "$(perf buildid-list -k) \[kernel.kallsyms\]" ids &&
	expect_no_grep libunused ids &&
	record_faults --buildid-all -o all.data -- env LD_PRELOAD=./libunused.so true &&
	perf buildid-list -i all.data >ids &&
	expect_grep libunused ids &&
	expect_grep -F "[vdso]" ids
'

# Afterwards, only the cache has the program.
record_and_remove() {
	cp "$(command -v faulter)" . && record_faults -- ./faulter touch=5 && rm faulter
}

test_expect_success 'the cache keeps symbols and code after the program is gone' '
	record_and_remove &&
	expect_touches 5 &&
	perf annotate --stdio -s touch >annotated &&
	expect_grep -E "100.00 .*$(per_arch mov str)" annotated
'

test_expect_success 'perf archive packs what another machine needs' '
	record_and_remove &&
	perf archive &&
	rm -r ~/.debug &&
	expect_eq "$(touches)" 0 &&
	mkdir ~/.debug &&
	tar xf perf.data.tar.bz2 -C ~/.debug &&
	expect_touches 5
'

test_expect_success 'a file that was replaced during the run is not taken for the one that ran' '
	cp "$(command -v faulter)" . && cp /bin/true new &&
	record_faults -- sh -c "./faulter touch=5; mv new faulter" &&
	perf buildid-list >ids &&
	expect_grep libc ids &&
	expect_no_grep faulter ids
'

test_expect_success '-N leaves the cache alone, and -B leaves out the IDs too' '
	rm -rf ~/.debug &&
	record_faults -N -- faulter touch=5 &&
	record_faults -B -o bare.data -- faulter touch=5 &&
	test ! -e ~/.debug &&
	perf report --header-only >header &&
	expect_no_grep "^# missing features:.* BUILD_ID" header &&
	perf report --header-only -i bare.data >header &&
	expect_grep "^# missing features:.* BUILD_ID" header &&
	expect_touches 5 bare.data
'

test_expect_success 'the cache of another user is not written' '
	mkdir theirs && chown 12345 theirs &&
	HOME=$PWD/theirs record_faults -- true &&
	expect_eq "$(ls -A theirs)" ""
'

test_expect_success 'perf inject rewrites the file' '
	record_faults -- faulter touch=5 &&
	quietly "$PERF_NEWEST" inject -b -i perf.data -o newest.data &&
	expect_eq "$(touches newest.data "$PERF_NEWEST")" 5 &&
	quietly perf inject -b -i perf.data -o injected.data &&
	expect_eq "$(touches injected.data)" 5 &&
	expect_eq "$(touches injected.data "$PERF_6_12")" 5
'

test_done
