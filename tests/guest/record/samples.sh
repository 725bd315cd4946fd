#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='record: tracepoints, modules and whole-system targets'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/record.sh"

case $TEST_ARCH in
x86) NR_READ=0 ;;
arm64) NR_READ=63 ;;
esac
DD=(dd if=/dev/zero of=/dev/null status=none)

# writes SIZE [FILE]: the samples of write() calls of that size.
writes() {
	count_samples syscalls:sys_enter_write "count: 0x0*$(printf %x "$1")\$" "${2:-}"
}

test_expect_success 'tracepoints by glob, with filters, fields and call chains' '
	perf-bpf record -N -g -e "syscalls:sys_enter_writ[e]" --filter "count > 76" --filter "fd == 1" \
		-e raw_syscalls:sys_exit --filter "id == $NR_READ && ret == 77" -- \
		sh -c "${DD[*]} bs=77 count=30; ${DD[*]} bs=76 count=5" &&
	quietly "$PERF_6_12" script -F trace:event,trace,ip,sym >script &&
	expect_eq "$(grep -c "sys_enter_write: fd: 0x00000001, .*count: 0x0000004d" script)" 30 &&
	expect_eq "$(grep -c "sys_enter_write:" script)" 30 &&
	expect_eq "$(grep -c "sys_exit: NR [0-9]* = 77" script)" 30 &&
	expect_eq "$(grep -c -E " do_(syscall_64|el0_svc)" script)" 30
'

test_expect_success 'a bad filter or tracepoint is named' '
	expect_error "refuses the filter" \
		perf-bpf record -e syscalls:sys_enter_write --filter "cont > 1" -- true &&
	expect_error sched:sched_switch perf-bpf record -e sched:sched_swich -- true
'

test_expect_success '-a sees a task that was running, and --exclude-perf leaves us out' '
	{ faulter mark=ready wait=go touch=50 mark=done & } &&
	wait_until test -e ready &&
	perf-bpf record -N -a -c 1 -e faults -e syscalls:sys_enter_write --exclude-perf -o - -- \
		sh -c "size=\$(stat -c %s stream); faulter mark=go wait=done; echo
			while [ \$(stat -c %s stream) = \$size ]; do sleep 0.05; done" >stream &&
	quietly perf script -i - -F comm,event,ip,sym <stream >script &&
	expect_eq "$(grep -c "faulter .* touch$" script)" 50 &&
	expect_grep " sh .*sys_enter_write" script &&
	expect_no_grep "perf-bpf .*sys_enter_write" script
'

test_expect_success '-C observes one CPU, also after a task was mapped on another' '
	record_faults -N -C 1 -- sh -c "taskset -c 0 faulter touch=100; taskset -c 1 faulter touch=7" &&
	expect_eq "$(touches)" 7
'

test_expect_success '-G observes one cgroup' '
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control &&
	mkdir /sys/fs/cgroup/inner &&
	test_when_finished "rmdir /sys/fs/cgroup/inner" &&
	record_faults -N -G inner -- sh -c "faulter touch=100
		echo \$\$ >/sys/fs/cgroup/inner/cgroup.procs; faulter touch=7 child=2" &&
	expect_eq "$(touches)" 9
'

test_expect_success '-u observes one user' '
	chmod 777 . && cp "$(command -v faulter)" . &&
	{ setpriv --reuid 12345 ./faulter mark=ready wait=go touch=7 child=2 mark=done & } &&
	wait_until test -e ready &&
	record_faults -N -u 12345 -- faulter touch=100 mark=go wait=done &&
	expect_eq "$(touches)" 9
'

test_expect_success 'a module has its mapping, symbols and build ID' '
	modprobe loop &&
	truncate -s 1M image &&
	device=$(losetup -f --show image) &&
	test_when_finished "losetup -d $device" &&
	perf-bpf record -N -g -e workqueue:workqueue_queue_work -- \
		dd if=$device of=/dev/null iflag=direct count=3 &&
	quietly perf script --show-mmap-events -F ip,sym,dso >script &&
	test "$(grep -cE " loop_queue_rq " script)" -ge 3 &&
	expect_grep "PERF_RECORD_MMAP .*: x /.*/loop\.ko" script &&
	perf buildid-list >ids &&
	id=$(od -An -tx1 -j16 /sys/module/loop/notes/.note.gnu.build-id | tr -d " \n") &&
	expect_grep "^$id /.*/loop\.ko" ids
'

test_done
