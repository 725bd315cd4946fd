#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='where perf probe differs, the DWARF bears perf-bpf out'
. "$(dirname "$0")/../lib/test.sh"

test_expect_success '150 functions of libc' '
	python3 "$SOURCE_DIR/tests/accuracy/compare.py" libc --count 150 >classes &&
	expect_grep -E "^ +1[0-9][0-9] function: both" classes &&
	expect_grep -E "^ +[0-9]{3} value: the same" classes
'

test_done
