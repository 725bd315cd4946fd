#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016 # These are perf-bpf's variables.
# test: arch ci
test_description='functions that start with room for a patch, which gcc 12 leaves out of their DWARF on arm64'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

test_setup '
	build_workload w -fpatchable-function-entry=2 $(only_on arm64 echo -mbranch-protection=standard) <<-\EOF &&
	#include <stdio.h>
	long total = 100;
	__attribute__((noipa)) long add(long n) { return total += n; }
	/* gcc splits this into a head and split.part.0. */
	long split(long n)
	{
		if (n < 2)
			return 0;
		for (int i = 0; i < n; i++)
			fprintf(stderr, "%ld %ld %ld\n", add(0), add(0), add(0)), fflush(stderr);
		return n;
	}
	long (*volatile call)(long) = split;
	int main(int argc, char **argv)
	{
		add(7), call(1), call(2);
		return argc > 5 && split(argc) + split(argc - 3);
	}
	EOF
	nm w >symbols && expect_grep split.part symbols
'

test_expect_success 'a call is one hit, with its values, by name, by offset and at the return' '
	perf-bpf record -B -N -x ./w --probe "add n total" --probe "add%return n \$retval" --filter "n == 7" \
		--probe "first=add+0 n" --probe "split%return \$retval" --summary summary.json -- ./w 2>stderr &&
	expect_no_grep "names 2 functions\|reads as failed" stderr &&
	expect_summary add sites=1 hits=7 && expect_samples 1 add "n=7 total=100$" &&
	expect_samples 1 first "n=7$" &&
	expect_fields add__return "n=7 retval=107" &&
	expect_fields split__return retval=0 retval=2
'

test_done
