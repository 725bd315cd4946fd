#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='return probes in programs that switch stacks'
. "$(dirname "$0")/lib.sh"
. "$SOURCE_DIR/tests/lib-returns.sh"

test_expect_success 'set up' '
	write_coroutines
'

for way in OWN UCONTEXT LONGJMP; do
	for flags in -O2 -O0 '-O2 -static'; do
		test_expect_success "coroutines by $way, with $flags" '
			gcc $flags -g -U_FORTIFY_SOURCE -D$way coroutines.c -o co &&
			expect_rows "./co;co_*%return" "5 co_enter" "4 co_leave" -- ./co
		'
	done
done

test_done
