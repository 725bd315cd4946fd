#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='made-up expressions have the values that C gives them, or are failed reads'
. "$(dirname "$0")/../lib/test.sh"

while read -r seeds build; do
	test_expect_success "$build" '
		python3 "$SOURCE_DIR/tests/accuracy/expressions.py" --seeds "$seeds" --build "$build" |
			tee "$TEST_ROOT/out" &&
		expect_grep "^$build: 0 faults in [1-9]" "$TEST_ROOT/out"
	' </dev/null
	sed -n '$s/^/# note: /p' "$TEST_ROOT/out"
done <<EOF
1-1 gcc -O0
2-3 gcc -O2
4-4 clang -O2
EOF

test_done
