#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='signals at random moments, from start-up to teardown'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/faults.sh"

test_setup 'prepare'

while read -r kind few all; do
	! all_faults || few=$all
	test_expect_success "$kind: $few runs with a signal each" "try_signals $kind $few"
done <<'EOF'
record 12 200
record-p 8 64
linked-p 4 32
trace 4 32
table-p 4 32
profile 4 32
profile-p 4 32
EOF

for kind in record profile; do
	test_expect_success "$kind: SIGKILL at system calls in turn" "try_kills $kind 4"
done

test_expect_success 'a real-time signal is heard outside the main loop too' '
	mkfifo fifo &&
	test_expect_code 168 supervise 20 -- strace -o calls -e inject=socketpair:signal=40 \
		perf-bpf record -e cs -o fifo -- true
'

test_expect_success 'no BPF object is left' 'expect_clean_machine'

test_done
