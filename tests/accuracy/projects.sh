#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description="every function of Lua, optimised, against a build that counts its own calls"
. "$(dirname "$0")/../lib/test.sh"

for compiler in gcc clang; do
	test_expect_success "at most 1 in 100 is wrong and unmarked, and 1 in 5 marked, with $compiler" '
		python3 "$SOURCE_DIR/tests/accuracy/projects.py" -v --project lua --compiler $compiler >"$TEST_ROOT/tally"
	'
	sed 's/^/# note: /' "$TEST_ROOT/tally"
done

test_done
