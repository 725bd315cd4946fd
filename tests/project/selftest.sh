#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='perf-bpf test'
. "$(dirname "$0")/../lib/test.sh"

# verdicts FILE: "2.1 Ok", one test a line.
verdicts() {
	sed -nE 's/^ *([0-9]+\.[0-9]+): .*: (Ok|FAILED!|Skip .*)$/\1 \2/p' "$1" | paste -sd,
}

test_expect_success 'the compiler passes' '
	perf-bpf test llvm 2>out &&
	expect_eq "$(verdicts out)" "1.1 Ok,1.2 Ok,1.3 Ok,1.4 Ok,1.5 Ok"
'

test_setup 'the binary, with nothing else of the install' '
	cp "$STAGE_DIR/bin/perf-bpf" alone && strip alone
'

test_expect_success 'the filters pass from the binary alone, with no compiler' '
	PATH=/nowhere ./alone test uprobes "relocation checker" 2>out &&
	expect_eq "$(verdicts out)" "2.4 Ok,3.1 Ok,3.2 Ok,3.3 Ok"
'

test_expect_success 'words, numbers and --skip choose as in perf test' '
	perf-bpf test list BPF 2>out &&
	expect_eq "$(grep -c "^ *[23]:[0-9]: " out) $(grep -c "^ *1:" out)" "7 0" &&
	perf-bpf test -s 3.2,prologue 3 1.4 2>out &&
	expect_eq "$(verdicts out)" "1.4 Ok,3.1 Ok,3.2 Skip (user override),3.3 Skip (user override)" &&
	expect_error "no test matches" perf-bpf test bfp
'

test_expect_success 'a skip gives its reason' '
	PATH=/nowhere "$STAGE_DIR/bin/perf-bpf" test 1.1 2>out &&
	expect_eq "$(verdicts out)" "1.1 Skip (no clang or llc)" &&
	setpriv --reuid=65534 --clear-groups ./alone test 2.1 3.1 2>out &&
	expect_eq "$(verdicts out)" "2.1 Skip (not root),3.1 Skip (not root)"
'

test_expect_success 'a failure gives its cause, and status 1' '
	printf "[llvm]\nclang-opt = -fno-such-thing\n" >config &&
	test_expect_code 1 env PERF_CONFIG=config perf-bpf test 1.1 2>out &&
	expect_eq "$(verdicts out)" "1.1 FAILED!" &&
	expect_grep no-such-thing out
'

test_done
