#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='the test runner and the include check notice what they should'
. "$(dirname "$0")/lib.sh"

# run_script [VARIABLE=VALUE...] <BODY: runs a suite of that one script, with its output in ./out.
run_script() {
	mkdir -p suite &&
		{ printf 'test_description=x\n. %q\n' "$SOURCE_DIR/tests/lib.sh" && cat; } >suite/t9.sh &&
		env CI= TEST_SUITE_DIR="$PWD/suite" "$@" "$SOURCE_DIR/tests/run" >out
}

expect_totals() {
	expect_eq "$(tail -n 1 out)" "$1 passed, $2 failed, $3 skipped"
}

test_expect_success 'a failure is counted and shown' '
	! run_script <<-\EOF &&
	test_expect_success good true
	test_expect_success bad "expect_eq 1 2"
	test_done
	EOF
	expect_totals 1 1 0 &&
	expect_grep "got .1., expected .2." out
'

test_expect_success 'a script that ends early has failed' '
	! run_script <<<"test_expect_success good true; exit 0" &&
	expect_totals 1 1 0
'

test_expect_success 'so has one that hangs' '
	! run_script TEST_TIMEOUT=1 <<<"sleep 60" &&
	expect_grep "timed out" out
'

test_expect_success 'so has one with a broken && chain' '
	! run_script <<<"test_expect_success broken \"false; true\"; test_done" &&
	expect_totals 0 1 0
'

test_expect_success 'in CI, only absent hardware may be skipped' '
	cat >skips <<-\EOF &&
	test_expect_success TOOL tool true
	test_expect_success HW_PMU hardware true
	test_done
	EOF
	run_script <skips &&
	expect_totals 0 0 2 &&
	! run_script CI=true <skips &&
	expect_totals 0 1 1
'

test_expect_success 'what a script mounts stays with it' '
	mkdir mounted &&
	run_script <<<"test_expect_success mount \"mount -t tmpfs none $PWD/mounted\"; test_done" &&
	expect_no_grep -F "$PWD/mounted" /proc/self/mounts
'

test_expect_success 'an include against the direction is refused' '
	mkdir -p util/base util/kernel &&
	echo "#include \"base/text.h\"" >util/kernel/down.c &&
	echo "#include \"kernel/cpus.h\"" >util/base/up.c &&
	"$SOURCE_DIR/tests/scripts/check-includes" util/kernel/down.c &&
	! "$SOURCE_DIR/tests/scripts/check-includes" util/base/up.c 2>stderr &&
	expect_grep "^util/base/up.c:1: base/ may not include" stderr
'

test_expect_success 'the includes of util/ go one way' '
	(cd "$SOURCE_DIR" && find util -name "*.[ch]" -exec tests/scripts/check-includes {} +)
'

test_done
