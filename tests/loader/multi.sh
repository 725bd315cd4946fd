#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='many uprobes go on multi-attach links, and give the same output'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/multi.sh"

test_setup '
	build_many &&
	mkfifo go &&
	build_bpf odd <<-\EOF
	SEC("exec=./many;e=site_* n") int odd(void *c, int err, long n) { return !err && n & 1; }
	EOF
'

test_expect_success 'a large glob takes a link, and follows the child' '
	perf-bpf record -v -e odd.o --summary summary.json -- ./many 2>log &&
	expect_grep "a link to 2100 sites" log &&
	expect_grep "installed in every process" log &&
	expect_no_grep "p:perf_bpf" log &&
	expect_summary e sites=2100 hits=4200 kept=2100 filtered=2100 lost=0 &&
	expect_samples 2100 e &&
	expect_samples 2 e "n=2099$"
'

test_expect_success 'registers print the same either way' '
	both_ways "exec=./many;e=site_1?? n \$comm" --filter "n >= 150" -- ./many &&
	expect_summary e sites=100 hits=200 kept=100
'

test_expect_success 'so do call chains, and a string in a page that was not yet touched' '
	both_ways "exec=./many;e=site_1?? text:string" -g --filter "text == ok" -- ./many &&
	expect_summary e hits=200 kept=200 failed_reads=0 &&
	expect_eq "$(grep -c " call_all+" yes.txt)" 200
'

test_expect_success 'so do returns, with the arguments of their calls' '
	both_ways "exec=./many;e=site_1??%return n r=\$retval:s64" -- ./many &&
	expect_summary e__return hits=200 kept=200 &&
	expect_samples 2 e__return "n=199 r=200$"
'

test_expect_success 'hits are counted by function' '
	perf-bpf trace -v --json --probe "exec=./many;site_*" --by func -- ./many >rows 2>log &&
	expect_grep "a link to" log &&
	expect_eq "$(jq -c .count rows | uniq -c | xargs)" "2100 2" &&
	expect_eq "$(grep -o "site_[0-9][0-9]*\"" rows | sort -u | wc -l)" 2100
'

test_expect_success 'a program that another process runs stays in tracefs' '
	{ ./many go & } && other=$! &&
	exec 7>go &&
	perf-bpf record -v -e odd.o --summary summary.json -- ./many 2>log 7>&- &&
	exec 7>&- && wait $other &&
	expect_no_grep "a link to" log &&
	expect_summary e sites=2100 hits=4200 kept=2100 &&
	expect_no_probes log
'

test_expect_success 'the hits of another process are not counted' '
	{ perf-bpf record -v -e odd.o --summary summary.json -- ./many go 2>log & } && run=$! &&
	exec 7>go && ./many 7>&- && exec 7>&- && wait $run &&
	expect_grep "a link to" log &&
	expect_summary e hits=4200 kept=2100
'

# Whether the process has a breakpoint on site_5.
is_armed() {
	local addr
	addr=$((0x$(nm many | awk '$3 == "site_5" { print $1 }')))
	dd if="/proc/$1/mem" bs=1 skip=$addr count="$(per_arch 1 16)" status=none | od -An -tx1 |
		grep -q "$(per_arch cc 'a0 00 20 d4')"
}

is_clear() {
	! is_armed "$1"
}

test_expect_success 'a running process is linked, and is clear again after SIGKILL' '
	{ ./many go & } && target=$! &&
	exec 7>go &&
	{ perf-bpf record -v -e odd.o -p $target 2>log 7>&- & } && run=$! &&
	wait_until grep -q recording log &&
	expect_grep "a link to 2100 sites" log &&
	is_armed $target &&
	kill -KILL $run &&
	wait_until -t 2 is_clear $target &&
	exec 7>&- && wait $target
'

test_expect_success 'the breakpoints of another run are not taken for code' '
	definition="exec=./many;site_5%return n" &&
	perf-bpf record --dry-run --probe "$definition" --probe "exec=./many;call_all" >expected &&
	{ perf-bpf record --probe "multi=yes;exec=./many;site_?" \
		--probe "multi=yes;exec=./many;call_all+0" -o other.data -- ./many go & } && run=$! &&
	exec 7>go &&
	perf-bpf record --dry-run --probe "$definition" --probe "exec=./many;call_all" >actual 7>&- &&
	exec 7>&- && wait $run &&
	test_cmp expected actual
'

test_expect_success 'a program that cannot make its own samples stays in tracefs' '
	perf-bpf record -v -e odd.o --filter "n < 10" --summary summary.json -- ./many 2>log &&
	expect_grep "stays in tracefs, as the event has a filter" log &&
	expect_no_grep "installed in every process" log &&
	expect_summary e hits=4200 kept=10 lost=0
'

test_expect_success 'multi=yes says why it cannot be had' '
	expect_error "multi=yes does not work while stacks are unwound in BPF" \
		perf-bpf record --call-graph bpf --probe "multi=yes;exec=./many;site_1" -- ./many &&
	expect_error "multi" perf-bpf record --probe "multi=perhaps;exec=./many;site_1" -- ./many
'

test_done
