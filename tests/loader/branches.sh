#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='branch records, as far as they can be tested without the hardware'
. "$(dirname "$0")/../lib/test.sh"

test_expect_success 'stock perf shows the snapshots that were joined to their samples' '
	write-branches &&
	for perf in "${READERS[@]}"; do
		"$perf" script -F brstack >out 2>stderr &&
		test_must_be_empty stderr &&
		expect_eq "$(awk "{ print NF }" out | xargs)" "2 0 0 0 32" &&
		expect_grep -E "^ ?0xffffffff81000000/0xffffffff81000010/P/-/-/1\S* +0xffffffff81000100/0xffffffff81000110/M/-/-/2" out ||
			return 1
	done
'

test_expect_success '-j asks the kernel for those branches' '
	{ strace -v -o calls -e trace=perf_event_open \
		perf-bpf record -e cycles -j any_call,u -- true || test $? = 125; } &&
	expect_grep -E "PERF_SAMPLE_BRANCH_STACK.*branch_sample_type=PERF_SAMPLE_BRANCH_USER\|PERF_SAMPLE_BRANCH_ANY_CALL," calls
'

test_expect_success 'a program that reads them loads, and a software event refuses them' '
	build_bpf reader <<-\EOF &&
	#include <linux/perf_event.h>
	SEC("perf_event") int p(void *ctx)
	{
		struct perf_branch_entry last[2];

		return bpf_read_branch_records(ctx, last, sizeof(last), 0) > 0 && last[0].mispred;
	}
	EOF
	perf-bpf record -e reader.o -e cpu-clock -- true &&
	expect_error "(LBR)" perf-bpf record -e reader.o -e cpu-clock -b -- true
'

test_expect_success 'lbr=yes is refused on user code' '
	expect_error "kprobes and tracepoints" perf-bpf record --probe "lbr=yes;exec=libc;write" -- true
'

test_done
