#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: long
test_description='a system call that fails gives a clear error or a right result'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/faults.sh"

test_setup 'prepare'

for kind in record profile table record-p linked trace profile-p; do
	test_expect_success "$kind" "try_failing_calls $kind 8"
done

trial_run() {
	failing_run "$@" && expect_refusal 'cannot find out what the kernel supports' &&
		expect_no_grep 'this kernel' err
}

# first_call NAME REGEX: prints "NAME N" for the first such call of the last traced run.
first_call() {
	echo "$1" "$(grep "^$1(" "$WORK/lane0/calls" | grep -n -m 1 -E "$2" | cut -d : -f 1)"
}

test_expect_success 'a failed trial is not taken for a feature that the kernel lacks' '
	once linked traced_run &&
	{
		first_call perf_event_open PERF_SAMPLE_READ &&
		if has_uprobe_links; then
			first_call bpf "PROG_LOAD.*TYPE_KPROBE" &&
			first_call bpf "LINK_CREATE.*EBADF"
		fi
	} >trials &&
	in_lanes linked trial_run <trials
'

test_expect_success 'a failed read of a mapped file is not taken for a file without code' '
	once profile-p traced_run && first_call pread64 "ELF., 4, 0" >trials &&
	in_lanes profile-p failing_run <trials
'

test_expect_success 'the helper processes of record' 'try_failing_calls record 8 -f -b execve'

echo "# note: $(grep -c 1 "$TEST_ROOT/injected") of $(wc -l <"$TEST_ROOT/injected") runs reached the call that was to fail"

test_expect_success 'no BPF object is left' 'expect_clean_machine'

test_done
