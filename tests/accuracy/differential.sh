#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: long
test_description='made-up programs: no wrong value, and no wrong count without a warning'
. "$(dirname "$0")/../lib/test.sh"

# The least share of values, in percent, that must be available: to refuse all is no way to pass.
# Then the least number of functions whose probes must have moved from the entry.
while read -r build least moved; do
	test_expect_success "$build" '
		python3 "$SOURCE_DIR/tests/accuracy/differential.py" --seeds 1-3 --build "$build" \
			--least-share "$least" --least-moved "${moved:-0}" | tee "$TEST_ROOT/$build.out" &&
		expect_grep "^$build: 0 faults" "$TEST_ROOT/$build.out"
	' </dev/null
	sed -n '$s/^/# note: /p' "$TEST_ROOT/$build.out"
done <<EOF
gcc-O0 100
gcc-O2 80
gcc-O3 75
gcc-cet 85 8
gcc-lto 70
clang-O0 100
clang-O2 60
clang-O3 60
clang-cet 75 8
clang-lto 50
EOF

test_done
