#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: long
# test: arch ci
test_description='made-up programs: no wrong value, and no wrong count without a warning'
. "$(dirname "$0")/../lib/test.sh"

# shellcheck disable=SC2034 # $trials names them.
# The seeds; the least share of values, in percent, that must be available, since to refuse all is no
# way to pass; and the least number of functions whose probes must have moved from the entry.
x86_trials='1-3 gcc-O0 100
1-3 gcc-O2 80
1-3 gcc-O3 75
1-3 gcc-cet 85 8
1-3 gcc-lto 70
1-3 clang-O0 100
1-3 clang-O2 60
1-3 clang-O3 60
1-3 clang-cet 75 8
1-3 clang-lto 50
101-103 gcc-O2 65
101-103 clang-O2 60'
# An emulated trial takes ten times as long. `make accuracy-arm64` has all the builds.
arm64_trials='101 gcc-pac 60
102 clang-O2 50'
# These have locations that LLVM describes falsely, or code that it moves above a call's start. The
# kernel plays no part in that, so one guest is enough.
[ "${GUEST_NAME:-arm64-6.12}" != arm64-6.12 ] || arm64_trials+='
16 clang-O2 30
106 clang-O2 30
3 clang-O3 50
5 clang-O3 30
12 clang-O3 30
108 clang-O3 30
9 clang-lto 30
101 clang-lto 30
12 clang-pac 30'
trials=${TEST_ARCH}_trials

while read -r seeds build least moved; do
	test_expect_success "$build, seeds $seeds" '
		python3 "$SOURCE_DIR/tests/accuracy/differential.py" --seeds "$seeds" --build "$build" \
			--least-share "$least" --least-moved "${moved:-0}" | tee "$TEST_ROOT/out" &&
		expect_grep "^$build: 0 faults" "$TEST_ROOT/out"
	' </dev/null
	sed -n '$s/^/# note: /p' "$TEST_ROOT/out"
done <<<"${!trials}"

test_done
