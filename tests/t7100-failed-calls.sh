#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='a system call that fails gives a clear error or a right result'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/lib-faults.sh"

test_expect_success 'set up' 'prepare'

for kind in record profile table record-p linked trace profile-p; do
	test_expect_success "$kind" "try_failing_calls $kind 8"
done

test_expect_success 'the helper processes of record' 'try_failing_calls record 8 -f -b execve'

echo "# note: $(grep -c 1 "$WORK/injected") of $(wc -l <"$WORK/injected") runs reached the call that was to fail"

test_expect_success 'no BPF object is left' 'expect_clean_machine'

test_done
