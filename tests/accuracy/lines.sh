#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='made-up programs: lines count exactly without optimisation, and nearly all with it'
. "$(dirname "$0")/../lib/test.sh"

# gcc merges more conditions on arm64, and these two programs have many. See accuracy.adoc.
needless=$(only_on arm64 echo --most-needless 8)

test_expect_success 'every line of two programs, with gcc and clang' '
	python3 "$SOURCE_DIR/tests/accuracy/lines.py" --seeds 34-35 --build gcc-O0 --build gcc-O2 \
		--build clang-O0 --build clang-O2 --most-silent 4 $needless >"$TEST_ROOT/tallies"
'
sed 's/^/# note: /' "$TEST_ROOT/tallies"

test_done
