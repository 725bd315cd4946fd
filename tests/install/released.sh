#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='what the first release offered and wrote, which is in tests/released'
. "$(dirname "$0")/../lib/test.sh"

released=$SOURCE_DIR/tests/released

test_expect_success 'each of its options is still there, and takes a value if it did' '
	for command in $(cut -d " " -f 1 "$released/options" | uniq); do
		help_options $command | sed -E "s/^/$command /; s/ [A-Z][^ ]*$/ VALUE/" || return 1
	done | sort >options &&
	comm -23 "$released/options" options >gone &&
	test_must_be_empty gone
'

test_expect_success 'its two forms of one profile open, and have the same stacks' '
	perf-bpf profile --diff "$released/profile.pb.gz" "$released/profile.folded" -o - | sort >both &&
	sed -E "s/ [0-9]+$/&&/" "$released/profile.folded" | sort | test_cmp - both &&
	expect_grep ";main;touch 500 500$" both
'

test_done
