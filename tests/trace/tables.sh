#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace: counts, sums and histograms in the kernel'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

test_setup '
	build_workload w <<-\EOF
	#include <pthread.h>
	#include <stdlib.h>
	#include <unistd.h>
	#define KEEP __attribute__((noipa))
	enum mode { READ = 1, WRITE };
	struct req { long len; double ratio; unsigned long big; };
	KEEP void op_add(enum mode mode, int delta, const char *name, struct req *r) { }
	KEEP void op_del(enum mode mode, int delta, const char *name, struct req *r) { }
	KEEP void step(unsigned long n) { }
	KEEP void say(const char *text) { }
	KEEP int nap(void) { return usleep(3000); } /* not a wait: the duration to measure */
	static void *count(void *last)
	{
		for (long n = 0; n < (long)last; n++)
			step(n);
		return NULL;
	}
	int main(int argc, char **argv)
	{
		struct req r = { 100, 0.1, -1UL };
		pthread_t thread;

		if (argc > 1) {
			pthread_create(&thread, NULL, count, (void *)atol(argv[1]));
			count((void *)atol(argv[1]));
			return pthread_join(thread, NULL);
		}
		for (int i = 0; i < 6; i++)
			op_add(i < 4 ? READ : WRITE, i, "a\033", &r);
		for (int i = 0; i < 3; i++)
			op_del(READ, -10, "b", i ? &r : NULL);
		say("(fault)"), say(NULL), say(""), say("(fault)");
		return nap() + nap();
	}
	EOF
'

trace_ops() {
	perf-bpf trace --probe 'exec=./w;op=op_*' --summary summary.json "$@" -- ./w >actual
}

# expect_output <TEXT
expect_output() {
	cat >expected && test_cmp expected actual
}

test_expect_success '--count, by function and by an enum' '
	trace_ops --count --by func,mode &&
	expect_output <<-\EOF &&
	op:
	       count  func    mode
	           4  op_add  READ
	           3  op_del  READ
	           2  op_add  WRITE
	EOF
	expect_summary op hits=9 kept=9 lost=0
'

test_expect_success '--by alone counts; strings are escaped; a filter comes first' '
	trace_ops --filter "delta < 2" --by name:string,comm &&
	expect_output <<-\EOF &&
	op:
	       count  name:string  comm
	           3  b            w
	           2  a\x1b        w
	EOF
	expect_summary op hits=9 kept=5 filtered=4
'

test_expect_success '--sum keeps signs' '
	trace_ops --sum delta --by func &&
	expect_output <<-\EOF
	op delta:
	         sum         mean        count  func
	          15          2.5            6  op_add
	         -30        -10.0            3  op_del
	EOF
'

test_expect_success 'a register of no known type draws a notice' '
	trace_ops --sum "\$arg2" 2>stderr &&
	expect_grep "is taken as 64 bits" stderr &&
	for typed in "\$arg2:s32" delta "r->big"; do
		trace_ops --sum "$typed" 2>stderr &&
		expect_no_grep "is taken as" stderr || return 1
	done
'

test_expect_success 'a value that could not be read is in no sum, and a key says so' '
	trace_ops --sum "r->len" &&
	expect_output <<-\EOF &&
	op r->len:
	         sum         mean        count
	         800        100.0            8  (and 1 whose value could not be read)
	EOF
	trace_ops --by "r->len" &&
	expect_eq "$(tail -n 2 actual | xargs)" "8 100 1 (fault)"
'

test_expect_success 'a sum does not wrap around; a float is printed, but not added up' '
	perf-bpf trace --json --probe "exec=./w;op_add" --sum "r->big" -- ./w >actual &&
	expect_grep -F "\"sum\":110680464442257309690," actual &&
	expect_error "floating-point" trace_ops --sum "r->ratio" &&
	perf-bpf trace --probe "exec=./w;op_add r->ratio" -- ./w >actual &&
	expect_eq "$(grep -c " ratio=0.1$" actual)" 6
'

test_expect_success 'a char * is counted by its text, and no text is taken for a failed read' '
	perf-bpf trace --probe "exec=./w;say" --by text --summary summary.json -- ./w >actual &&
	expect_output <<-\EOF &&
	say:
	       count  text
	           2  "(fault)"
	           1  ""
	           1  (fault)
	EOF
	expect_summary say failed_reads=1 &&
	perf-bpf trace --json --probe "exec=./w;say" --by text -- ./w >actual &&
	expect_eq "$(jq -cs "map(.by.text)" actual)" "[\"(fault)\",\"\",null]" &&
	trace_ops --json --by delta &&
	expect_eq "$(jq -cs "map(.by.delta)" actual)" "[-10,0,1,2,3,4,5]"
'

test_expect_success '--hist' '
	trace_ops --hist delta &&
	expect_output <<-\EOF
	op delta:
	  count 9, mean -1.7, sum -15
	    < 0                    3 |########################################
	    [0]                    1 |##############
	    [1]                    1 |##############
	    [2, 4)                 2 |###########################
	    [4, 8)                 2 |###########################
	EOF
'

test_expect_success '--json' '
	trace_ops --json --hist delta --by func &&
	jq -c "del(.time_ns) | .buckets |= .[-1]" actual >objects && mv objects actual &&
	expect_output <<-\EOF
	{"event":"perf_bpf_probe:op","final":true,"by":{"func":"op_add"},"count":6,"sum":15,"unread":0,"buckets":{"min":4,"max":7,"count":2}}
	{"event":"perf_bpf_probe:op","final":true,"by":{"func":"op_del"},"count":3,"sum":-30,"unread":0,"buckets":{"min":null,"max":-1,"count":3}}
	EOF
'

test_expect_success 'durations have units' '
	perf-bpf trace --probe "exec=./w;nap%return" --hist "\$duration" -- ./w >actual &&
	expect_grep -E "^  count 2, mean [0-9.]+m?s, sum" actual &&
	expect_grep -E "^    \[[0-9.]+m?s, [0-9.]+m?s\) +[12] \|#" actual &&
	perf-bpf trace --probe "exec=./w;nap%return \$duration" -- ./w >actual &&
	expect_eq "$(grep -cE " duration=[0-9.]+m?s$" actual)" 2
'

test_expect_success 'two threads lose no count, with or without keys; no hit gives 0' '
	perf-bpf trace --json --probe "exec=./w;step" --sum n -- ./w 20000 >actual &&
	expect_eq "$(jq -c "[.count, .sum]" actual)" "[40000,399980000]" &&
	perf-bpf trace --json --probe "exec=./w;step" --by n -- ./w 20000 >actual &&
	expect_eq "$(jq -c .count actual | uniq -c | xargs)" "20000 2" &&
	perf-bpf trace --probe "exec=./w;step" --count -- ./w >actual &&
	expect_eq "$(xargs <actual)" "step: count 0"
'

test_expect_success 'a full table is counted and warned of' '
	perf-bpf trace -q --probe "exec=./w;step" --by n --summary summary.json -- ./w 66000 \
		>actual 2>stderr &&
	total=$(awk "NR > 2 { n += \$1 } END { print n }" actual) &&
	test "$total" -lt 132000 &&
	expect_summary step hits=132000 kept=$total lost=$((132000 - total)) &&
	expect_grep "$((132000 - total)) hits are not counted" stderr
'

test_expect_success '--interval prints the totals so far' '
	{ perf-bpf trace --json --probe "exec=./w;step" --count --interval 100ms -- \
		sh -c "./w 2; faulter wait=go; ./w 3" >actual & } &&
	wait_until grep -qs "\"final\":false.*\"count\":4}" actual &&
	touch go && wait $! &&
	expect_eq "$(jq -c "select(.final) | .count" actual)" 10
'

test_expect_success 'mistakes are refused before the run' '
	refused() { expect_error "$1" perf-bpf trace "${@:2}" -- touch ran; } &&
	refused "only one of" --probe "exec=./w;step" --count --sum n &&
	refused "there is none" -e cs --count &&
	refused "--by stack" --probe "exec=./w;step" --count -g &&
	refused "needs --count" --probe "exec=./w;step" --interval 1 &&
	refused "number of seconds" --probe "exec=./w;step" --count --interval 0 &&
	refused "is not a number" --probe "exec=./w;step" --sum comm &&
	refused "cannot read" --probe "exec=./w;step" --by nothing &&
	test ! -e ran
'

test_done
