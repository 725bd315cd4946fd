#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Spans, expressions and --stats, beside the bpftrace script that asks the same.
. "$(dirname "$0")/lib.sh"

CALLS=200000
BENCH_PREPARE='sleep 0.3'
bench_calls requests -DREQUEST
ID='*(int64 *)arg0' SIZE='*(int64 *)(arg0 + 8)' IN="uprobe:$PWD/requests"

# compare CASE OPTIONS SCRIPT
compare() {
	BENCH_PER_HIT=1 bench_compare "Hit: $1" \
		perf-bpf "perf-bpf trace -o out -x ./requests $2 -- ./requests $CALLS" \
		'bpftrace 0.23' "$BPFTRACE -o out -e '$3' -c './requests $CALLS'"
	bench_compare "Whole run: $1" \
		perf-bpf "perf-bpf trace -o out -x ./requests $2 -- ./requests 2" \
		'bpftrace 0.23' "$BPFTRACE -o out -e '$3' -c './requests 2'"
}

compare 'a span by thread, with a histogram' \
	"--from begin --to finish --hist '\$duration'" \
	"$IN:begin { @s[tid] = nsecs; }
	 $IN:finish { \$s = @s[tid]; if (\$s) { @ = hist(nsecs - \$s); delete(@s, tid); } }"
compare 'a span by key, with a filter' \
	"--from 'begin r->size' --key r --to finish --filter '\$duration > 1s'" \
	"$IN:begin { @s[pid, arg0] = (nsecs, $SIZE); }
	 $IN:finish { \$s = @s[pid, arg0]; delete(@s, (pid, arg0));
	     if (\$s.0 && nsecs - \$s.0 > 1000000000) { printf(\"%d %d\\n\", \$s.1, nsecs - \$s.0); } }"
compare 'an expression in a filter' \
	"--probe begin --filter 'r->size * 3 + r->id < 0'" \
	"$IN:begin / $SIZE * 3 + $ID < 0/ { printf(\"%d\\n\", tid); }"
compare 'the same, with a field from memory in the samples' \
	"--probe 'begin r->id' --filter 'r->size * 3 + r->id < 0'" \
	"$IN:begin / $SIZE * 3 + $ID < 0/ { printf(\"%d\\n\", $ID); }"
# bpftrace has no percentiles. Its finest histogram is what they would be read from.
compare '--stats' \
	"--probe begin --stats 'r->size'" \
	"$IN:begin { \$v = $SIZE; @s = stats(\$v); @min = min(\$v); @max = max(\$v); @h = hist(\$v, 5); }"
