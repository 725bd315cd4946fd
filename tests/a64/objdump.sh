#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: x86
test_description="arm64's decoder, built for the host, against objdump and under the fuzzer"
. "$(dirname "$0")/../lib/test.sh"

here=$SOURCE_DIR/tests/a64 util=$SOURCE_DIR/util libraries=/usr/aarch64-linux-gnu/lib
flags=(-O1 -D_GNU_SOURCE -iquote "$util" -iquote "$util/arch/arm64")

test_setup '
	gcc "${flags[@]}" -o dump "$here/dump.c" "$util"/arch/arm64/{a64,insn}.c
'

test_expect_success "each instruction of Debian's libc, libm, libstdc++ and libatomic" '
	"$here/judge.py" ./dump "$libraries"/lib{c.so.6,m.so.6,stdc++.so.6,atomic.so.1}
'

test_expect_success 'random words' '
	"$here/judge.py" ./dump "${TEST_SEED:-1}" 200000
'

# $FUZZ_RUNS makes it longer.
test_expect_success 'fuzzing, from pieces of libc' '
	clang "${flags[@]}" -fsanitize=fuzzer,address,undefined -fno-sanitize=pointer-overflow \
		-fno-sanitize-recover=all -o fuzz "$here/fuzz.c" "$util"/base/alloc.c "$util"/arch/{insn,prologue}.c \
		"$util"/arch/arm64/{a64,abi,emulated,hazards,insn,jumps,lead-out,prologue,stack,switches,writes}.c \
		-ffunction-sections -Wl,--gc-sections &&
	aarch64-linux-gnu-objcopy -O binary -j .text "$libraries/libc.so.6" text &&
	mkdir seeds && head -c 200000 text | split -b 256 - seeds/ &&
	./fuzz -seed="${TEST_SEED:-1}" -runs="${FUZZ_RUNS:-5000}" -timeout=60 -verbosity=0 seeds
'

test_done
