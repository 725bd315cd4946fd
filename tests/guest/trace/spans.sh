#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='spans in the kernel'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w <<-\EOF
	#include <unistd.h>
	__attribute__((noipa)) void step(int n) { }
	int main(void)
	{
		char text[16];
		int ends[2];
		pipe(ends);
		for (int n = 1; n <= 3; n++)
			step(n), write(ends[1], "abcdef", n), read(ends[0], text, sizeof(text));
		return 0;
	}
	EOF
'

trace()
{
	perf-bpf trace --json -o out --summary summary.json "$@" 2>stderr
}

# expect_rows EVENT JQ-EXPRESSION ROWS: each of the event's lines gives a word of ROWS.
expect_rows()
{
	expect_eq "$(jq -r "select(.event == \"perf_bpf_probe:$1\") | .fields | [$2] |
		map(tostring) | join(\":\")" out | xargs)" "$3"
}

test_expect_success 'tracepoints, kprobes, returns and uprobes pair in any mix' '
	avoid_preemption &&
	trace --from "data=syscalls:sys_enter_read" --filter "count == 16" \
		--to "syscalls:sys_exit_read ret text=str(buf,ret)@exit" \
		--from "exec=./w;mixed=step n" --to "ksys_write%return size=\$arg3:u64" \
		--from "keyed=ksys_write" --key "pid,\$arg3:s32" \
		--to "syscalls:sys_exit_read,syscalls:sys_exit_pread64" --key pid,ret -- ./w &&
	expect_rows data ".count, .ret, .text" "16:1:a 16:2:ab 16:3:abc" &&
	expect_rows mixed ".n, .size" "1:1 2:2 3:3" &&
	expect_rows keyed ".ret, .end" "1:sys_exit_read 2:sys_exit_read 3:sys_exit_read"
'

test_expect_success 'at one place of any kind, a hit ends a span before it starts the next' '
	avoid_preemption &&
	trace --from "tracepoint=syscalls:sys_enter_write count" --to "syscalls:sys_enter_write count" \
		--from "entry=ksys_write n=\$arg3:u64" --to "ksys_write n=\$arg3:u64" \
		--from "return=vfs_write%return n=\$retval:u64" --to "vfs_write%return n=\$retval:u64" \
		-x ./w --from "user=step n" --to "step n" \
		--from "user_return=step%return n" --to "step%return n" -- ./w &&
	expect_rows tracepoint ".from_count, .count" "1:2 2:3" &&
	for event in entry return user user_return; do
		expect_rows $event ".from_n, .n" "1:2 2:3" || return 1
	done
'

test_expect_success "a block request ends in another task, and others' requests are not counted" '
	truncate -s 1M disk && modprobe loop && device=$(losetup -f --show disk) &&
	test_when_finished "losetup -d $device" &&
	reads() { awk "{ print \$1 }" "/sys/block/${device#/dev/}/stat"; } &&
	before=$(reads) &&
	trace --from block:block_rq_issue --key dev,sector --to block:block_rq_complete \
		-- dd if=$device of=/dev/null iflag=direct bs=4k count=5 &&
	expect_eq $(($(reads) - before)) 5 &&
	expect_rows block_rq_issue_to_block_rq_complete ".sector, .bytes, .comm, .error" \
		"0:4096:dd:0 8:4096:dd:0 16:4096:dd:0 24:4096:dd:0 32:4096:dd:0" &&
	expect_summary block_rq_issue_to_block_rq_complete hits=5 kept=5 unmatched=0
'

test_done
