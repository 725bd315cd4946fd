#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: long
test_description='full disks, stopped readers, company, changing targets, limits and namespaces'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/faults.sh"
. "$SOURCE_DIR/tests/lib/multi.sh"

test_setup 'prepare'

test_expect_success 'a disk that is full, or fills up' '
	once record full_disk_run 0 &&
	once record-p full_disk_run 64 &&
	once trace-p full_disk_run 64 &&
	once profile full_disk_run 0
'

test_expect_success 'a reader that stops costs samples, and does not hold up the target' '
	once record stopped_reader_run &&
	once trace-p stopped_reader_run
'

test_expect_success 'what a full buffer loses is the same in perf.data and the summary' '
	once record full_buffer_run $(all_faults && echo 1000000 || echo 10000)
'

test_expect_success 'eight runs at once on one target' 'once record-p eight_runs'

test_expect_success 'a storm of threads and children' '
	for kind in record record-p linked-p profile-p; do
		once $kind storm_run $(all_faults && echo 500 || echo 25) || return 1
	done
'

test_expect_success '-p takes in all of the target, and nothing else' '
	for kind in record-p linked-p table-p profile-p; do
		once $kind family_run || return 1
	done
'

test_expect_success 'a run outlives its janitor' '
	once record janitor_run &&
	once linked janitor_run
'

for kind in record-p $(! all_faults || echo linked-p table-p) profile-p; do
	test_expect_success "$kind: the target calls exec during attach" "try_interruptions $kind exec 1"
	test_expect_success "$kind: the target exits during attach" "try_interruptions $kind exit=0 1"
done

for kind in record $(! all_faults || echo linked-p trace table-p) profile-p; do
	test_expect_success "$kind: few descriptors" "try_descriptor_limits $kind 4"
	test_expect_success "$kind: little memory" "try_memory_limits $kind 4"
done

# capable_run KIND mount|umount CAPABILITIES [HINT]: root has only those, and tracefs or not.
capable_run() {
	choose_run "$1" && attempt -- unshare -m bash -c '
		umount -a -l -t tracefs,debugfs
		[ "$1" = umount ] || mount -t tracefs none /sys/kernel/tracing
		exec "${@:2}"' - "$2" setpriv --bounding-set="-all,$3" "${run[@]}" || return
	if [ $# = 3 ]; then
		expect_whole
	else
		expect_refusal && expect_grep "^hint: .*$4" err
	fi
}

# Debian's kernels start at level 3, at which they ask for CAP_SYS_ADMIN.
allow_perfmon_in_guest() {
	local setting=/proc/sys/kernel/perf_event_paranoid
	[ -n "${GUEST_NAME:-}" ] || return 0
	test_when_finished "echo $(<$setting) >$setting" && echo 2 >$setting
}

test_expect_success 'CAP_BPF, CAP_PERFMON and tracefs are enough, and what is missing is named' '
	allow_perfmon_in_guest &&
	for kind in record profile; do
		in_lanes $kind capable_run <<-\EOF || return 1
		mount +bpf,+perfmon
		mount +bpf CAP_PERFMON
		mount +perfmon CAP_BPF
		EOF
	done &&
	once record capable_run umount +bpf,+perfmon CAP_SYS_ADMIN,.tracefs.must.be.mounted
'

test_expect_success 'a set-ID exec draws a warning from profile too' '
	perf-bpf profile -q -o set-id.folded -- sh -c "setpriv --euid 65534 true; true" 2>stderr &&
	expect_grep "^warning: process [0-9]* went unobserved after executing a set-ID program (.true.)" stderr &&
	perf-bpf profile -q -o plain.folded -- sh -c "for i in \$(seq 50); do /bin/true & done; wait" 2>stderr &&
	expect_no_grep unobserved stderr
'

test_expect_success 'tracefs is not mounted' 'once record unmounted_run'

test_expect_success 'in a PID namespace, and from outside one' '
	once record contained_run &&
	for kind in trace-p profile-p; do
		once $kind contained_run && once $kind container_run || return 1
	done
'

test_setup 'a program with 2,100 functions' '
	build_many
'

test_expect_success 'a soft limit on descriptors is raised, and a hard one cuts no glob short' '
	many_probes $(! has_uprobe_links || echo yes) no
'

test_expect_success 'two events with call chains are plain records that both perfs read alike' '
	perf-bpf record -g --probe "exec=./many;site_1" --probe "exec=./many;site_2" -- ./many &&
	both_perfs_agree &&
	expect_eq "$(grep -c call_all actual)" 4
'

test_expect_success 'a stopped command is ended too' '
	test_expect_code 143 supervise 20 -- perf-bpf record -e cs -- sh -c \
		"(until grep -q stopped /proc/\$\$/status; do sleep 0.01; done; kill \$PPID) & kill -STOP \$\$"
'

test_expect_success 'no BPF object is left' 'expect_clean_machine'

test_done
