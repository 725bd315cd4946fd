#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: host
test_description='each parser under the fuzzer, and the unit tests, with ASan and UBSan'
. "$(dirname "$0")/../lib/test.sh"

sanitized=$PERF_BPF_BUILD/sanitized/tests
fuzz=$sanitized/fuzz/fuzz

# The slower a target is, the fewer runs it gets.
runs_of() {
	case $1 in
	index | sections | dwo | common | module | vmlinux | moves | source) echo 20 ;;
	sites | values | types) echo 50 ;;
	code | linker | btf | profile | core | records) echo 100 ;;
	*) echo 400 ;;
	esac
}

test_expect_success 'there are seeds for each target, and a target for each find' '
	"$fuzz" | sort >targets && [ -s targets ] &&
	ls "$sanitized/fuzz/seeds" | diff targets - &&
	expect_eq "$(ls "$SOURCE_DIR/tests/fuzz/finds" | comm -13 targets -)" ""
'

for target in $("$fuzz"); do
	test_expect_success "fuzzing: $target" '
		mkdir $target && cp "$sanitized/fuzz/seeds/$target"/* $target &&
		find "$SOURCE_DIR/tests/fuzz/finds" -path "*/finds/$target/*" -exec cp -t $target {} + &&
		FUZZ_TARGET=$target "$fuzz" -seed="${TEST_SEED:-1}" -runs=$(runs_of $target) -timeout=60 \
			-close_fd_mask=3 -verbosity=0 -reload=0 $target
	'
done

for source in "$SOURCE_DIR"/tests/unit/*/*.c; do
	unit=${source#"$SOURCE_DIR"/tests/}
	[[ $unit == unit/lib/* ]] || ! is_built_for "$unit" "$TEST_ARCH" ||
		test_expect_success "${unit%.c}" '"$sanitized/${unit%.c}"'
done

test_done
