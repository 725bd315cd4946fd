#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='what the other guest tests rely on'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload hello <<-\EOF
	int main(void) { return 42; }
	EOF
'

test_expect_success 'the kernel is the one asked for' '
	if [ "$GUEST_KERNEL" = newest ]; then
		dpkg --compare-versions "$(uname -r)" ge 7.3
	else
		[[ $(uname -r) == "$GUEST_KERNEL".* ]]
	fi
'

test_expect_success 'a program that was built on the host runs' '
	test_expect_code 42 ./hello
'

test_expect_success 'modules load' '
	modprobe dummy &&
	expect_grep "^dummy " /proc/modules &&
	rmmod dummy
'

test_expect_success 'only 6.1 has DWARF, for its modules too' '
	if [ "$GUEST_KERNEL" = 6.1 ]; then
		guest_has_dwarf &&
		test -f "/usr/lib/debug/lib/modules/$(uname -r)/kernel/drivers/net/dummy.ko"
	else
		! guest_has_dwarf
	fi
'

test_expect_success 'a probe that is left behind is noticed' '
	echo "p:perf_bpf_0/left vfs_write" >>/sys/kernel/tracing/kprobe_events &&
	! no_own_probes &&
	echo "-:perf_bpf_0/left" >>/sys/kernel/tracing/kprobe_events &&
	expect_no_probes
'

test_done
