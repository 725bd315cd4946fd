#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='trace: --stats, --step, --top and --clear'
. "$(dirname "$0")/../lib/test.sh"

# Two threads each make a call for every line "KEY VALUE" of the input.
test_setup '
	build_workload w <<-\EOF &&
	#include <pthread.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <unistd.h>
	static struct { int key; unsigned long value; } lines[100000];
	static int nr;
	__attribute__((noipa)) void f(int key, long s, unsigned long u, long *null) { }
	__attribute__((noipa)) int nap(void) { return usleep(3000); } /* not a wait: it is measured */
	static void *call(void *unused)
	{
		for (int i = 0; i < nr; i++)
			f(lines[i].key, lines[i].value, lines[i].value, NULL);
		return NULL;
	}
	int main(int argc, char **argv)
	{
		pthread_t thread;

		if (argc > 1)
			return nap() + nap();
		while (scanf("%d %lu", &lines[nr].key, &lines[nr].value) == 2)
			nr++;
		pthread_create(&thread, NULL, call, NULL);
		call(NULL);
		return pthread_join(thread, NULL);
	}
	EOF
	cat >values.py <<-\EOF &&
	import random
	random.seed(1)
	shapes = [lambda: random.getrandbits(random.randint(1, 64)),
	          lambda: -random.getrandbits(random.randint(1, 63)),
	          lambda: random.randint(-70, 70),
	          lambda: int(random.lognormvariate(12, 2)),
	          lambda: random.choice([0, 1, -1, 2**63, 2**63 - 1]),
	          lambda: 2**40 + random.choice([0, 0, 0, 2**35 - 1, 2**39])]
	for key in range(600):
	    for _ in range(3000 if key < len(shapes) else key % 60 + 1):
	        print(key, shapes[key % len(shapes)]() % 2**64)
	EOF
	cat >judge.py <<-\EOF &&
	import collections, fractions, json, sys
	is_signed, step = sys.argv[1] == "s", int(sys.argv[2])
	truth = collections.defaultdict(list)
	for key, value in (map(int, line.split()) for line in open("values")):
	    truth[key] += [value - 2**64 * (is_signed and value >= 2**63)] * 2
	rows = [json.loads(line, parse_float=fractions.Fraction) for line in open("actual")]
	for row in rows:
	    values = sorted(truth.pop(row["by"]["key"]))
	    n = len(values)
	    assert [row[k] for k in ("count", "sum", "min", "max")] == [n, sum(values), values[0], values[-1]], row
	    assert abs(row["mean"] - fractions.Fraction(sum(values), n)) < 1e-12, row
	    for percent in 50, 90, 99:
	        exact = values[-(-n * percent // 100) - 1]
	        assert abs(row[f"p{percent}"] - exact) * 64 <= abs(exact), (row, percent, exact)
	    if step:
	        bars = sorted(collections.Counter(v // step * step for v in values).items())
	        assert row["buckets"] == [{"min": v, "max": v + step - 1, "count": c} for v, c in bars], row
	assert not truth
	assert rows == sorted(rows, key=lambda row: (-row["p99"], -row["max"]))
	EOF
	python3 values.py >values
'

trace_f() {
	perf-bpf trace --probe 'exec=./w;f' --summary summary.json "$@" -- ./w >actual
}

# expect_output <TEXT
expect_output() {
	cat >expected && test_cmp expected actual
}

test_expect_success 'the statistics of 600 keys agree with those of the sorted values' '
	trace_f --json --stats s --by key <values && python3 judge.py s 0 &&
	trace_f --json --stats u --by key <values && python3 judge.py u 0 &&
	expect_summary f kept=$((2 * $(wc -l <values))) lost=0
'

test_expect_success 'steps are rounded down, and go with statistics' '
	trace_f --json --stats s --hist s --step 7 --by key <values && python3 judge.py s 7
'

test_expect_success 'as text, with and without keys, and with values that cannot be read' '
	seq -f "1 %g" -10 40 >few && echo 2 5 >>few &&
	trace_f --stats s --by key <few &&
	expect_output <<-\EOF &&
	f s:
	      min      mean       p50       p90       p99       max     count  key
	      -10      15.0        15        35        40        40       102  1
	        5       5.0         5         5         5         5         2  2
	EOF
	trace_f --stats s --hist s --step 20 <few &&
	expect_output <<-\EOF &&
	f s:
	  count 104, mean 14.8, sum 1540, min -10, p50 14, p90 35, p99 40, max 40
	    [-20, 0)              20 |####################
	    [0, 20)               42 |########################################
	    [20, 40)              40 |#######################################
	    [40, 60)               2 |##
	EOF
	trace_f --json --stats "*null" <few &&
	expect_eq "$(jq -c "[.count, .unread, .min, .mean, .p99]" actual)" "[0,104,null,null,null]"
'

test_expect_success 'steps and sums have units, and durations need no dollar sign' '
	printf "1 %s\n" 0 4096 12287 1048576 | trace_f --hist u --step 4k &&
	expect_output <<-\EOF &&
	f u:
	  count 8, mean 266239.8, sum 2129918 (2.03Mi)
	    [0, 4K)                 2 |########################################
	    [4K, 8K)                2 |########################################
	    [8K, 12K)               2 |########################################
	    ...
	    [1024K, 1028K)          2 |########################################
	EOF
	perf-bpf trace --probe "exec=./w;nap%return" --hist duration --step 1ms --stats duration \
		--by retval -- ./w nap >actual &&
	expect_grep -E "^  retval=0: count 2, .*, p99 [0-9.]+m?s," actual &&
	expect_grep -E "^    \[[0-9]+ms, [0-9]+ms\) +[12] \|#" actual
'

test_expect_success '--top says what it leaves out, and the books have it all' '
	printf "%s\n" "1 9" "2 1" "2 1" "2 1" "3 4" "3 4" >few &&
	trace_f --by key --top 1 <few &&
	expect_output <<-\EOF &&
	f:
	       count  key
	           6  2
	  (and 2 more rows, with 6 hits)
	EOF
	expect_summary f kept=12 &&
	trace_f --json --stats s --by key --top 2 <few &&
	expect_eq "$(jq -cs "map([.by.key, .omitted[]])" actual)" "[[1,1,6],[3,1,6]]"
'

test_expect_success '--clear puts each hit in one interval, and frees its row' '
	seq -f "%g 3" 0 39999 >first && seq -f "%g 3" 40000 79999 >second &&
	{ perf-bpf trace --json --probe "exec=./w;f" --sum s --by key --interval 0.1 --clear \
		--summary summary.json -- sh -c "./w <first; faulter wait=go; ./w <second" >actual & } &&
	wait_until grep -qs "\"key\":39999}" actual &&
	touch go && wait $! &&
	expect_summary f hits=160000 kept=160000 lost=0 &&
	expect_eq "$(awk -F "[:,}]" "{ n[\$10] += \$13; sum += \$15 }
		END { for (key in n) twice += n[key] == 2; print twice, sum }" actual)" "80000 480000"
'

test_expect_success '--clear without keys forgets the extremes' '
	{ perf-bpf trace --json --probe "exec=./w;f" --stats s --interval 0.1 --clear -- sh -c \
		"echo 1 70 | ./w; faulter wait=1; faulter wait=2; echo 1 65 | ./w" >actual & } &&
	wait_until grep -qs "\"max\":70" actual && touch 1 &&
	wait_until sh -c "tail -n 3 actual | grep -c \"count.:0\" | grep -qx 3" && touch 2 && wait $! &&
	expect_eq "$(jq -cs "group_by(.max) | map([.[0].max, (map(.count) | add)])" actual)" \
		"[[null,0],[65,2],[70,2]]"
'

test_expect_success 'mistakes are refused before the run' '
	refused() { expect_error "$1" perf-bpf trace --probe "exec=./w;f" "${@:2}" -- touch ran; } &&
	refused "the same value" --stats s --hist u &&
	refused "only one of" --stats s --sum s &&
	refused "needs --hist" --stats s --step 1 &&
	refused "above 0" --hist s --step 0 &&
	refused "above 0" --hist s --step -5 &&
	refused "above 0" --hist s --step 0.5 &&
	refused "above 0" --by key --top 0 &&
	refused "--top needs" --top 3 &&
	refused "needs --interval" --count --clear &&
	test ! -e ran
'

test_done
