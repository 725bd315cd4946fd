#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='faults with kprobes and modules, and runs without root'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/faults.sh"
. "$SOURCE_DIR/tests/lib/multi.sh"

on_host '
	build_programs &&
	{ ! all_faults || build_many; } &&
	build_workload sleepers <<-\EOF
	#include <pthread.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <sys/file.h>
	#include <unistd.h>
	static void *block(void *arg) { flock(open("gate", O_RDONLY), LOCK_SH); return arg; }
	static int nr_blocked(void)
	{
		FILE *locks = fopen("/proc/locks", "r");
		int nr = 0;

		for (int c; (c = getc(locks)) != EOF;)
			nr += c == 62;
		return fclose(locks), nr;
	}
	int main(int argc, char **argv)
	{
		int gate = creat("gate", 0600), nr = atoi(argv[1]);
		pthread_t threads[nr];

		flock(gate, LOCK_EX);
		for (int i = 0; i < nr; i++) pthread_create(&threads[i], NULL, block, NULL);
		while (nr_blocked() < nr) usleep(100000);
		close(gate);
		for (int i = 0; i < nr; i++) pthread_join(threads[i], NULL);
	}
	EOF
'

test_setup 'prepare'

test_expect_success 'SIGKILL of the whole group at a random moment' '
	RANDOM=${TEST_SEED:-1} &&
	once record signal_run 9 $((1000000 + RANDOM * 60)) group
'

# The signal comes as the run asks the janitor to arm them. It does not wait for the kernel itself.
armed_run() {
	attempt -- strace -o calls -e trace=sendto,perf_event_open -e inject=sendto:signal=TERM:when=1 \
		perf-bpf record --probe 'multi=no;all=tcp_v4_s*' -- touch ran &&
		expect_eq "$status" 143 && expect_no_grep '^error' err &&
		expect_grep ^sendto calls && expect_no_grep PERF_TYPE_TRACEPOINT calls
}

test_expect_success 'SIGTERM while kprobes are being attached' 'once record armed_run'

LOAD_MODULE='modprobe dummy numdummies=1'

# unloaded_run KIND VALUE...: a hit with each value; the module is unloaded after each.
unloaded_run() {
	$LOAD_MODULE && attempt -- perf-bpf trace -o result \
		--probe 'module=dummy;dummy_change_carrier new_carrier' -- sh -ec "
			for value in ${*:2}; do
				[ -e /sys/module/dummy ] || $LOAD_MODULE
				ip link set dummy0 carrier \$([ \$value = 1 ] && echo on || echo off)
				rmmod dummy
			done" &&
		expect_eq "$status" 0 && expect_eq "$(sed 's/.*new_carrier=//' result | xargs)" "${*:2}" &&
		expect_grep " $(($# - 1)) kept, 0 filtered, 0 lost" err &&
		expect_grep "^warning: .*module 'dummy' was unloaded" err
}

test_expect_success 'a module that is unloaded in mid-run' '
	once trace unloaded_run 1 $(! all_faults || echo 0)
'

# as_nobody CAPABILITIES KIND [STEP...]
as_nobody() {
	choose_run "${@:2}" && chmod 777 . && { [ ! -e socket ] || chmod 777 socket; } &&
		attempt -- env XDG_CACHE_HOME="$WORK/nobody" setpriv --reuid 65534 --regid 65534 \
			--clear-groups --inh-caps="$1" --ambient-caps="$1" "$WORK/nobody/perf-bpf" "${run[@]:1}"
}

# allowed_run KIND CAPABILITIES
allowed_run() {
	as_nobody "$2" "$1" && expect_whole
}

# refused_run KIND CAPABILITIES HINT
refused_run() {
	as_nobody "$2" "$1" && expect_refusal && expect_grep "^hint: .*$3" err
}

PARANOID=/proc/sys/kernel/perf_event_paranoid
NEEDED=+bpf,+perfmon

grant_tracefs() {
	mount -o remount,gid=65534,mode=750 "$TRACEFS" && chmod g+w "$TRACEFS"/[ku]probe_events
}

revoke_all() {
	chmod g-w "$TRACEFS"/[ku]probe_events
	mount -o remount,gid=0,mode=700 "$TRACEFS"
	echo 3 >$PARANOID
}

test_expect_success 'without root, given what the manual lists' '
	mkdir nobody && cp "$STAGE_DIR/bin/perf-bpf" nobody && chown 65534 nobody &&
	test_when_finished revoke_all &&
	echo 3 >$PARANOID &&
	once profile refused_run $NEEDED "paranoid.is.3" &&
	echo 2 >$PARANOID &&
	once profile allowed_run $NEEDED &&
	grant_tracefs &&
	once record allowed_run $NEEDED &&
	once table-p allowed_run $NEEDED,+sys_ptrace
'

# The rest is for `make faults`.
if ! all_faults; then
	test_expect_success 'no BPF object is left' 'expect_clean_machine'
	test_done
fi

test_expect_success 'without root, each of those is needed, and is named when it is missing' '
	test_when_finished revoke_all &&
	echo 2 >$PARANOID &&
	once record refused_run $NEEDED tracefs &&
	mount -o remount,gid=65534,mode=750 "$TRACEFS" &&
	once trace refused_run $NEEDED tracefs &&
	grant_tracefs &&
	once trace allowed_run $NEEDED &&
	once profile-p allowed_run $NEEDED,+sys_ptrace &&
	once record-p refused_run $NEEDED CAP_SYS_PTRACE &&
	for kind in record profile; do
		once $kind refused_run +bpf CAP_PERFMON &&
		once $kind refused_run +perfmon CAP_BPF || return 1
	done
'

test_expect_success '500 threads wait in one function with a kretprobe' '
	perf-bpf record --probe "${SYS}flock%return" --summary summary.json -- ./sleepers 500 &&
	expect_summary ${SYS}flock__return hits=501 kept=501 missed=0
'

test_expect_success 'and of more than it can follow, the rest are reported' '
	(
		ulimit -s 256 -n 8192 &&
		perf-bpf record --probe "${SYS}flock%return" --summary summary.json -- ./sleepers 4200
	) 2>stderr &&
	expect_summary ${SYS}flock__return hits=4097 kept=4097 missed=104 &&
	expect_grep "^warning: .* 104 hits" stderr
'

test_expect_success 'a glob of 2,100 functions, with few descriptors' '
	many_probes no $(! has_uprobe_links || echo yes)
'

test_expect_success 'both perfs read the call chains of a kprobe and a uprobe alike' '
	perf-bpf record -g --probe kernel_clone --probe "exec=./many;site_2" -- ./many &&
	both_perfs_agree &&
	expect_eq "$(grep -cx call_all actual) $(grep -cx kernel_clone actual)" "2 1"
'

kinds="record-p profile"
! has_uprobe_links || kinds+=" linked"
for kind in $kinds; do
	test_expect_success "$kind: signals" "try_signals $kind 8"
	test_expect_success "$kind: a storm" "once $kind storm_run 10"
	test_expect_success "$kind: a PID namespace" "once $kind contained_run"
	test_expect_success "$kind: a full disk" "once $kind full_disk_run 0"
done

test_expect_success 'a disk that fills up' 'once record full_disk_run 64'
test_expect_success 'a full buffer' 'once record full_buffer_run 10000'
test_expect_success '-p takes in all of the target, and nothing else' 'once record-p family_run'
test_expect_success 'from outside a PID namespace' 'once trace-p container_run'
test_expect_success 'a stopped reader' 'once trace stopped_reader_run'
test_expect_success 'eight runs at once' 'PATIENCE=400 once record-p eight_runs'
test_expect_success 'a dead janitor' 'once record janitor_run'
test_expect_success 'tracefs is not mounted' 'once record unmounted_run'

# Emulation leaves time for samples only.
FAULTS=
test_expect_success 'exec during attach' 'try_interruptions record-p exec 1'
test_expect_success 'exit during attach' 'try_interruptions record-p exit=0 1'
test_expect_success 'few descriptors' 'try_descriptor_limits record 4'
test_expect_success 'little memory' 'try_memory_limits record 3'
test_expect_success 'failed system calls' 'try_failing_calls record 10'

test_expect_success 'no BPF object is left' 'expect_clean_machine'

test_done
