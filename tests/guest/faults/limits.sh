#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='runs with few descriptors and little locked memory'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/threads.sh"

on_host 'build_threads'

# Reading the kernel's DWARF is slow, and beside the point.
mount -t tmpfs none /usr/lib/debug && cleanup 'umount /usr/lib/debug'

# A stack is lost if too many threads are preempted inside the uprobe's program on one CPU.
test_expect_success 'stacks are counted with one descriptor for each thread' '
	avoid_preemption &&
	start 100 && observe 220 trace --by stack -o out.folded --probe "exec=./w;f" &&
	expect_summary f hits=102 kept=102 &&
	cat stderr out.folded &&
	expect_eq "$(awk "/;(run|call);f [0-9]+\$/ { n += \$NF } END { print n }" out.folded)" 102
'

test_expect_success 'a kprobe counts with none' '
	start 100 && observe 100 trace --count --probe "born=wake_up_new_task" &&
	expect_summary born hits=2 kept=2 && expect_events 5
'

test_expect_success 'as the refusal says, -G needs none' '
	echo +pids >/sys/fs/cgroup/cgroup.subtree_control &&
	mkdir /sys/fs/cgroup/threads && test_when_finished "rmdir /sys/fs/cgroup/threads" &&
	start 100 && echo $pid >/sys/fs/cgroup/threads/cgroup.procs &&
	prlimit --nofile=100 perf-bpf record --probe "exec=./w;f" --summary summary.json -G threads -- \
		sh -c "touch go; until [ -e finished ]; do sleep 0.05; done" &&
	expect_summary f hits=102 kept=102
'

PARANOID=/proc/sys/kernel/perf_event_paranoid

# The kernel grants 516 kB for each CPU, and `ulimit -l` for all. With next to none of the second,
# a CPU here has as little as one of any number would.
test_expect_success '--call-graph bpf needs no capability to lock memory' '
	test_when_finished "echo $(cat $PARANOID) >$PARANOID" && echo 2 >$PARANOID &&
	mkdir -m 777 nobody && cp w "$STAGE_DIR/bin/perf-bpf" nobody && cd nobody &&
	HOME=$PWD XDG_CACHE_HOME=$PWD prlimit --memlock=65536 setpriv --reuid 65534 --regid 65534 \
		--clear-groups --inh-caps +bpf,+perfmon --ambient-caps +bpf,+perfmon \
		./perf-bpf record -N -e page-faults:u -c 1 --call-graph bpf --summary summary.json -- true 2>stderr &&
	kept=$(summary_field page-faults:u kept) && test "$kept" -gt 20 &&
	expect_summary page-faults:u lost=0 &&
	expect_grep "user stacks: $kept whole, 0 cut" stderr
'

test_done
