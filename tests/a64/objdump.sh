#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description="arm64's decoder, built for the host, against objdump"
. "$(dirname "$0")/../lib/test.sh"

here=$SOURCE_DIR/tests/a64 util=$SOURCE_DIR/util libraries=$ARM64_SYSROOT/usr/lib/aarch64-linux-gnu
flags=(-O1 -ffunction-sections "-Wl,--gc-sections" -D_GNU_SOURCE -iquote "$util" -iquote "$util/arch/arm64")

test_setup '
	gcc "${flags[@]}" -o dump "$here/dump.c" "$util"/arch/arm64/code/{a64,insn,jumps}.c "$util/arch/insn.c"
'

test_expect_success "each instruction of Debian's libc, libm, libstdc++ and libatomic" '
	"$here/judge.py" ./dump "$libraries"/lib{c.so.6,m.so.6,stdc++.so.6,atomic.so.1}
'

test_expect_success 'random words' '
	"$here/judge.py" ./dump "${TEST_SEED:-1}" 200000
'

test_done
