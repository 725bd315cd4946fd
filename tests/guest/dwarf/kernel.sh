#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description="inlined instances, lines, locals and globals, from the kernel's DWARF"
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/probe.sh"

on_host '
	build_workload writer -static <<-\EOF &&
	#include <fcntl.h>
	#include <unistd.h>
	int main(void)
	{
		int fd = open("written", O_WRONLY | O_CREAT, 0600);
		for (int i = 0; i < 3; i++)
			if (write(fd, "marker", 6) != 6)
				return 1;
		return 0;
	}
	EOF
	build_probes kernel "" \
		"inlined=file_start_write name=file->f_path.dentry->d_name.name:string" \
		"line=ksys_write:5 count:u f.file->f_pos pid_max" &&
	build_probes patched "" "static=trace_sched_process_fork" &&
	if [ -z "${GUEST_KERNEL:-}" ]; then
		XDG_CACHE_HOME=$PWD/cache perf-bpf probe -k "$GUEST_CACHE"/6.1/usr/lib/debug/boot/vmlinux-* -D vfs_write
	else
		perf-bpf probe -D vfs_write
	fi &&
	build_probes module module=dummy "l=dummy_change_carrier:2 on=new_carrier:u8"
'

# Indexing vmlinux is slow under emulation, so the host has done it if it could.
[ ! -d cache ] || export XDG_CACHE_HOME=$PWD/cache

if guest_has_dwarf; then
	test_expect_success 'an inlined instance that starts with a static branch is probed beside it' '
		perf-bpf record -v -e patched.o -- sh -c "./writer; ./writer; :" 2>stderr &&
		expect_grep "using the cache.s .*index" stderr &&
		expect_samples 2 static
	'

	test_expect_success 'an inlined function and a line count once for each write' '
		perf-bpf record -e kernel.o -- ./writer &&
		expect_fields inlined name=\"written\" name=\"written\" name=\"written\" &&
		max=$(cat /proc/sys/kernel/pid_max) &&
		samples line | sed "s/^([^)]*) *//" >actual &&
		printf "count=6 f_pos=%d pid_max=$max\n" 0 6 12 | diff - actual
	'

	test_expect_success 'a function with room for ftrace at its start is one site, also for its return' '
		perf-bpf record --probe "vfs_write count" --probe "vfs_write%return count" --summary summary.json \
			./writer &&
		expect_summary vfs_write sites=1 hits=3 && expect_summary vfs_write__return sites=1 hits=3 &&
		expect_samples 3 vfs_write__return "count=0x6$"
	'

	test_expect_success "a line of a module" '
		modprobe dummy numdummies=1 &&
		test_when_finished "rmmod dummy" &&
		perf-bpf record -e module.o -- sh -c "busybox ip link set dummy0 up &&
			echo 0 >/sys/class/net/dummy0/carrier && echo 1 >/sys/class/net/dummy0/carrier" &&
		expect_fields l on=0 on=1
	'

	test_expect_success 'a per-CPU variable is not read at its offset' '
		expect_error "per-CPU" perf-bpf probe -D "vfs_write cpu_number"
	'
else
	test_expect_success 'without it, a line says what is needed' '
		expect_error DWARF perf-bpf probe -D ksys_write:5
	'
fi

test_done
