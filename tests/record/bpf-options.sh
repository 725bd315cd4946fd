#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='record: its options on the events of BPF programs'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

# The workload's touch() is probed. Its pages go round in order, so every second one is odd.
test_setup '
	cp "$(command -v faulter)" . &&
	mkfifo ctl ack &&
	build_bpf odd <<-\EOF &&
	SEC("exec=./faulter;odd=touch page=$arg1") int odd(void *ctx, int err, long page)
	{
		return !err && page >> 12 & 1;
	}
	EOF
	build_bpf all <<-\EOF
	SEC("exec=./faulter;all=fault nr=$arg1:s64") int all(void *ctx) { return 1; }
	EOF
'

record_odd() {
	perf-bpf record -e odd.o --summary summary.json "$@"
}

# expect_odd KEPT [FILE]: the file and the counts agree that half of the hits were kept.
expect_odd() {
	expect_touches "$1" "${2:-}" &&
		expect_summary odd hits=$((2 * $1)) kept="$1" filtered="$1" lost=0
}

test_expect_success 'the summary line' '
	record_odd -- ./faulter touch=100 child=20 thread=4 2>stderr &&
	expect_odd 62 &&
	expect_grep -x "perf_bpf_probe:odd: 1 site, 124 hits, 62 kept, 62 filtered, 0 lost, 0 failed reads" stderr
'

for options in -z "-k monotonic -d -T -R" "-N -B" --tail-synthesize "-m 16"; do
	test_expect_success "$options" '
		record_odd $options -- ./faulter touch=100 child=20 &&
		expect_odd 60
	'
done

test_expect_success '-o - carries names and fields' '
	perf-bpf record -e all.o -o - -- ./faulter touch=5 child=7 >stream &&
	for perf in "${READERS[@]}"
	do
		cat stream | quietly "$perf" script -i - >script &&
		expect_eq "$(sed "s/.*\(perf_bpf_probe:all:\) ([0-9a-f]*)/\1/" script | paste -sd ,)" \
			"perf_bpf_probe:all: nr=5,perf_bpf_probe:all: nr=7" || return 1
	done
'

test_expect_success '--call-graph dwarf unwinds from a probe' '
	record_odd --call-graph dwarf -- ./faulter touch=10 &&
	quietly perf script --no-inline -F ip,sym >chains &&
	expect_eq "$(awk -v RS= "\$2 == \"touch\" && \$6 == \"main\"" chains | grep -c touch)" 5
'

test_expect_success '--filter sees the fields of a probe, and what it drops is not lost' '
	perf-bpf record -e all.o --filter "nr > 5" --summary summary.json -- \
		./faulter touch=5 touch=6 child=7 &&
	expect_samples 2 all &&
	expect_summary all hits=3 kept=2 filtered=1 lost=0
'

for option in -i --per-thread; do
	test_expect_success "$option: hits in threads and children are neither kept nor lost" '
		record_odd $option -- ./faulter touch=100 child=20 thread=4 &&
		expect_odd 50
	'
done

test_expect_success 'a file beside ordinary events, and in a group with them' '
	perf-bpf record -e all.o,faults/period=1/ -- ./faulter touch=100 &&
	expect_samples 1 all &&
	expect_touches 100 &&
	perf-bpf record -e "g{all.o,faults/period=1/}:u" -- ./faulter touch=100 child=10 &&
	expect_samples 2 all &&
	expect_touches 110 &&
	perf report --header-only >header &&
	expect_grep -F "# group: g{perf_bpf_probe:all,faults" header
'

test_expect_success '--control: programs count only while their events record' '
	record_odd -D -1 --control fifo:ctl,ack -- ./faulter touch=1000 control=enable touch=2 \
		child=20 control=disable touch=1000 child=1000 control=enable thread=200 &&
	expect_odd 111
'

test_expect_success 'the counts add up when a busy target is switched on and off' '
	rm -f ready &&
	{ ./faulter mark=ready touch=1000000000 & } &&
	target=$! &&
	test_when_finished "kill $target" &&
	wait_until test -e ready &&
	record_odd -p $target -D -1 --control fifo:ctl,ack -- sh -c "for i in 1 2 3 4; do
		faulter control=enable && await cpu $target 10 && faulter control=disable || exit; done" &&
	test "$(summary_field odd kept)" -gt 0 &&
	expect_summary odd kept=$(touches) lost=0
'

test_expect_success 'samples that a stopped recorder misses are lost, exactly' '
	record_odd -m 1 -- ./faulter parent=19 touch=2000 parent=18 2>stderr &&
	kept=$(all_samples) &&
	test "$kept" -lt 100 &&
	expect_summary odd hits=2000 kept=$kept filtered=1000 lost=$((1000 - kept)) &&
	expect_grep "^warning: .*odd: $((1000 - kept)) samples were lost" stderr
'

test_expect_success '--overwrite counts what was overwritten, without a warning' '
	record_odd --overwrite -m 1 -- ./faulter touch=2000 2>stderr &&
	kept=$(touches) &&
	test "$kept" -gt 30 &&
	expect_summary odd hits=2000 kept=$kept filtered=1000 lost=$((1000 - kept)) &&
	expect_no_grep warning stderr
'

test_expect_success '--switch-output: each file has the formats, and the counts cover all' '
	record_odd --switch-output=10K --control fifo:ctl,ack -- \
		./faulter touch=1024 control=ping control=ping touch=512 &&
	test "$(ls perf.data.2* | wc -l)" -ge 2 &&
	expect_eq "$(for file in perf.data.2*; do samples odd $file; done | grep -c page=)" 768 &&
	expect_summary odd hits=1536 kept=768 lost=0
'

test_expect_success 'on a full disk the counts add up' '
	mkdir disk &&
	unshare -m sh -c "mount -t tmpfs -o size=64k none disk || exit
		taskset -c $ONE_CPU perf-bpf record -e odd.o -o disk/perf.data --summary summary.json \
			-- ./faulter touch=8192
		echo \$? >status; cp disk/perf.data ." &&
	expect_eq "$(cat status)" 125 &&
	kept=$(touches) &&
	test "$kept" -gt 0 &&
	expect_summary odd kept=$kept &&
	expect_summary odd lost=$(($(summary_field odd hits) - $(summary_field odd filtered) - kept)) &&
	test "$(summary_field odd lost)" -gt 0
'

test_expect_success 'no probe is left' '
	expect_no_probes
'

test_done
