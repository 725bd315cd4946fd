#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the installed binary, and its commands'
. "$(dirname "$0")/../lib/test.sh"

test_expect_success 'the tests run the staged install' '
	expect_eq "$(command -v perf-bpf)" "$STAGE_DIR/bin/perf-bpf"
'

test_expect_success 'version and --version agree' '
	perf-bpf version >version &&
	expect_grep -E "^perf-bpf version [0-9]+\.[0-9]+" version &&
	perf-bpf --version | test_cmp version -
'

test_expect_success 'stock perf runs it as "perf bpf"' '
	perf-bpf version >version &&
	perf bpf version | test_cmp version -
'

test_expect_success 'so does perf 6.12' '
	"$PERF_6_12" version >perf-version &&
	expect_grep "^perf version 6\.12" perf-version &&
	perf-bpf version >version &&
	"$PERF_6_12" bpf version | test_cmp version -
'

test_expect_success 'a mistyped command gets its near name' '
	expect_error "there is no command" perf-bpf verison &&
	expect_grep "hint: .*version" stderr
'

test_expect_success 'output that cannot be written is an error' '
	expect_error "No space left" perf-bpf version >/dev/full
'

test_done
