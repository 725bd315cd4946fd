#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace --by stack'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header

test_setup '
	build_workload w <<-\EOF
	#include "work.h"
	struct order { long size; };
	FRAME long take(long size, struct order *order) { return size; }
	FRAME void small(void) { take(10, &(struct order){ 1 }); }
	FRAME void large(void) { take(1000, &(struct order){ 2 }); take(-1, 0); }
	int main(int argc, char **argv)
	{
		for (int i = 0; i < (getenv("FEW") ? 150 : 3000); i++) {
			(i % 3 ? small : large)();
			if (argc > 1)
				usleep(400); /* not a wait: to span two periods */
		}
	}
	EOF
'

test_expect_success 'hits are counted by stack, after the filter' '
	perf-bpf trace --probe "exec=./w;take" --filter "size > 0" --by comm,stack -o - \
		--summary summary.json ./w >actual &&
	printf "w;$MAIN;%s\n" "large;take 1000" "small;take 2000" >expected &&
	test_cmp expected actual &&
	expect_summary take hits=4000 kept=3000 filtered=1000 lost=0
'

# Until the table of a program behind env is there, each hit sends a copy of its stack. All must fit.
test_expect_success 'sums leave out what is negative or cannot be read' '
	perf-bpf trace --probe "exec=./w;take" --sum size --by stack -o out.folded env FEW=1 ./w 2>stderr &&
	expect_grep "warning: 50 values are not in the sum" stderr &&
	printf "w;$MAIN;%s\n" "large;take 50000" "small;take 1000" >expected &&
	test_cmp expected out.folded &&
	perf-bpf trace --probe "exec=./w;take n=order->size" --sum n --by stack -o out.folded ./w &&
	printf "w;$MAIN;%s\n" "large;take 2000" "small;take 2000" >expected &&
	test_cmp expected out.folded
'

test_expect_success 'at a return, with an argument of the call' '
	perf-bpf trace --probe "exec=./w;take%return size" --sum size --by stack -o out.pb.gz ./w &&
	go tool pprof -top out.pb.gz >top &&
	expect_grep -E "^ +1000000 .* large$" top &&
	expect_grep -E "^ +20000 .* small$" top
'

test_expect_success 'the terminal gets the largest stacks, from the leaf' '
	perf-bpf trace --probe "exec=./w;take" --sum size --by stack ./w >printed &&
	expect_eq "$(head -n 4 printed | xargs)" "1000000 in total, 98.04%, in w take large main"
'

test_expect_success 'each hit is in one period' '
	perf-bpf trace --probe "exec=./w;take" --by stack --interval 1 -o part.folded ./w slowly &&
	test "$(ls part.*.folded | wc -l)" -ge 2 &&
	cat part.*.folded >out.folded &&
	expect_eq "$(weight ";large;take$") $(weight ";small;take$")" "2000 2000"
'

test_expect_success 'what it cannot do is refused' '
	trace="perf-bpf trace --probe exec=./w;take" &&
	expect_error "no other field" $trace --by stack,size ./w &&
	expect_error "neither --hist" $trace --hist size --by stack ./w &&
	expect_error "only --probe" $trace -e cpu-clock --by stack ./w &&
	expect_error "does not give a format" $trace --by stack -o out.txt ./w
'

test_done
