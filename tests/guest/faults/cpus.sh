#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='CPUs that go offline and come online'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/faults.sh"

on_host '
	build_programs &&
	build_workload roam -O0 <<-\EOF &&
	#define _GNU_SOURCE
	#include <sched.h>
	#include <unistd.h>
	void visit(int cpu)
	{
		for (int i = 0; cpu < 0 && i < sysconf(_SC_NPROCESSORS_ONLN); i++) {
			cpu_set_t set = { 0 };
			CPU_SET(i, &set);
			sched_setaffinity(0, sizeof(set), &set);
			visit(i);
		}
	}
	int main(void) { visit(-1), visit(-1), visit(-1); }
	EOF
	build_bpf output <<-\EOF
	struct { __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY); __type(key, int); __type(value, int); } own SEC(".maps");
	SEC("exec=./victim;hit=hit n") int hit(void *ctx, int err, long n)
	{
		bpf_printk("call %ld", n);
		bpf_perf_event_output(ctx, &own, BPF_F_CURRENT_CPU, &n, sizeof(n));
		return 0;
	}
	EOF
'

# Each CPU holds back entries of the map of calls, which matters with GUEST_CPUS=96 on 6.1.
test_expect_success 'a call keeps its entry while others run on every CPU' '
	perf-bpf trace --count --probe "exec=./roam;visit%return \$duration" --summary summary.json -- ./roam &&
	expect_summary visit__return hits=$((3 * $(nproc) + 3)) unmatched=0
'

CPUS=/sys/devices/system/cpu
CPU1=$CPUS/cpu1/online
CAME='^warning: CPU 1 came online, and is sampled from now on; up to [0-9]* ms'
PART='^warning: CPU 1 was online for only a part of the run; up to [0-9]* ms'

# Steps of the victim.
OFF="run=echo 0 >$CPU1"
ON="run=echo 1 >$CPU1"
NOTICED='run=until grep -q CPU.1.came err; do sleep 0.1; done'
STOP='run=read _ _ _ run _ </proc/$PPID/stat; kill -STOP $run; until grep -q stopped /proc/$run/status; do :; done'
CONTINUE=parent=18
CALL=(cpu=1 "calls=$CALLS" cpu=0)

# plug KIND OPTIONS STEP...: a run of that kind, with more options.
plug() {
	local options
	read -ra options <<<"$2"
	choose_run "$1" "${@:3}" && attempt -- "${run[@]:0:2}" "${options[@]}" "${run[@]:2}" &&
		expect_eq "$status" $success
}

# expect_warning [REGEX]: that is the only warning about a CPU; or there is none.
expect_warning() {
	expect_eq "$(grep -c '^warning: CPU' err)" $# && { [ $# = 0 ] || expect_grep "$1" err; }
}

# each FUNCTION [ARG...] <<<"KIND [OPTION...]"...: CPU 1 is online before and after each.
each() {
	local kind options failed=0
	while read -r kind options; do
		once "$kind" "$@" "$options" </dev/null || failed=1
		echo 1 >$CPU1
	done
	return $failed
}

# Runs with events of the CPU say when they have them again. Those of a task need nothing.
replugged() {
	plug "$1" "${*:2}" "${CALL[@]}" "$OFF" "$ON" "$NOTICED" "${CALL[@]}" &&
		expect_result whole $CALLS 2 && expect_warning "$CAME"
}

replugged_under_task() {
	plug "$1" "${*:2}" "${CALL[@]}" "$OFF" "$ON" "${CALL[@]}" &&
		expect_result whole $CALLS 2 && expect_warning
}

late() {
	echo 0 >$CPU1 && plug "$1" "${*:2}" "$ON" "$NOTICED" "${CALL[@]}" &&
		expect_result whole && expect_warning "$CAME"
}

late_under_task() {
	echo 0 >$CPU1 && plug "$1" "${*:2}" "$ON" "${CALL[@]}" && expect_result whole && expect_warning
}

# perf-bpf is stopped for the whole time that the CPU is online.
brief() {
	echo 0 >$CPU1 && plug "$1" "${*:2}" "$STOP" "$ON" "${CALL[@]}" "$OFF" $CONTINUE &&
		expect_result gap && expect_warning "$PART" &&
		expect_eq "$(jq '[.events[].kept] | add' summary.json)" 0
}

test_setup 'prepare'

test_expect_success 'a CPU that goes offline and comes back is sampled again' '
	each replugged <<<record
'

test_expect_success 'so is one that was offline at the start' '
	each late <<<"trace -a"
'

# The rest is for `make faults`.
if ! all_faults; then
	test_done
fi

LINKED=$(! has_uprobe_links || echo linked)
CGROUP=/sys/fs/cgroup

test_expect_success 'whatever the command and the target' '
	echo +cpu >$CGROUP/cgroup.subtree_control && mkdir $CGROUP/plug && echo $$ >$CGROUP/plug/cgroup.procs &&
	test_when_finished "echo $$ >$CGROUP/cgroup.procs && rmdir $CGROUP/plug" &&
	each replugged <<-EOF &&
	record-p
	record -a
	record -C 1
	record -G plug
	record --call-graph bpf --max-rate 100000
	trace
	profile -a
	${LINKED:-trace-p}
	EOF
	each late <<-EOF
	record
	record-p
	record -a
	profile -a
	${LINKED:-trace-p}
	EOF
'

test_expect_success 'the events of a task, and tables, miss nothing and draw no warning' '
	for function in replugged_under_task late_under_task; do
		each $function <<-\EOF || return 1
		profile
		profile-p
		table
		EOF
	done
'

unnoticed() {
	plug "$1" "${*:2}" "${CALL[@]}" "$STOP" "$OFF" "$ON" "${CALL[@]}" $CONTINUE "$NOTICED" "${CALL[@]}" &&
		expect_result gap $CALLS 3 && expect_warning "$CAME" &&
		expect_grep "no sample of 20 hits; a CPU was without events" err &&
		expect_summary back__return kept=40 lost=20
}

test_expect_success 'the hits before perf-bpf has noticed count as lost' '
	each unnoticed <<-\EOF &&
	record
	record -a
	EOF
	each brief <<<"record -a"
'

# The kernel ends the events, fails at a later step, and takes the CPU back online.
undone() {
	plug "$1" "${*:2}" "${CALL[@]}" "run=! echo 0 >$CPU1" "$NOTICED" "${CALL[@]}" &&
		expect_result whole $CALLS 2 && expect_warning "$CAME"
}

test_expect_success 'an attempt to take it offline that fails half way' '
	sed -n "s/: smpboot.threads:online//p" $CPUS/hotplug/states | tr -d " " >$CPUS/cpu1/hotplug/fail &&
	each undone <<<"record -a"
'

outputs() {
	attempt -- perf-bpf "$@" -e "$WORK/output.o" -o result -- \
		./victim "${CALL[@]}" "$OFF" "$ON" "$NOTICED" "${CALL[@]}" &&
		expect_eq "$status" 0 && expect_grep "^own: 80 kept, 0 lost" err && expect_warning "$CAME" &&
		{ [ "$1" = record ] || expect_grep "^bpf_printk: 80 kept, 0 lost" err; }
}

test_expect_success 'the output of a program, and bpf_printk()' '
	each outputs <<-\EOF
	record
	record --overwrite
	trace
	EOF
'

# seeks KIND N OPTION...: a group of ordinary events, of which N samples each are expected.
seeks() {
	local filter=(--filter 'offset == 39')
	attempt -- perf-bpf "$1" -a "${@:3}" -e '{syscalls:sys_enter_lseek,syscalls:sys_enter_madvise}' \
		-e syscalls:sys_enter_lseek "${filter[@]}" -o result --summary summary.json -- \
		./victim "${CALL[@]}" "$OFF" "$ON" "$NOTICED" "${CALL[@]}" &&
		expect_eq "$status" 0 && expect_eq "$(jq -c '[.events[1:][].kept]' summary.json)" "$2"
}

test_expect_success 'new events keep their group and filter, and stay disabled if the others are' '
	each seeks "[82,2]" <<<record &&
	each seeks "[0,0]" <<<"record -D 9999999"
'

unplugged() {
	echo 0 >$CPU1 && cat $CPUS/online >"$WORK/present" && mount --bind "$WORK/present" $CPUS/present || return
	plug "$1" "" "$ON" "${CALL[@]}"
	local failed=$?
	umount $CPUS/present
	[ $failed = 0 ] && expect_warning "$PART" && expect_result gap
}

test_expect_success 'a task gets no events on a CPU that is plugged in later, and the run says so' '
	each unplugged <<<record
'

last_cpu() {
	echo 0 >$CPU1 && plug "$1" "" "cpu=$(sed 's/.*[-,]//' $CPUS/online)" "calls=$CALLS" &&
		expect_whole && expect_warning
}

test_expect_success 'with CPU 1 offline, the last CPU is counted' '
	each last_cpu <<-\EOF
	record
	table
	profile
	EOF
'

test_expect_success 'no BPF object is left' 'expect_clean_machine'

test_done
