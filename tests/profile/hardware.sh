#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='precise events, hybrid CPUs and old kernels, as far as software events show them'
. "$(dirname "$0")/../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

write_workload_header
PMUS=/sys/bus/event_source/devices
! taskset -c 0,1 sh -c '[ "$(nproc)" = 2 ]' || test_set_prereq HW_TWO_CPUS

# opened REGEX: the calls in ./calls that opened an event whose attributes match.
opened() {
	grep -E "^perf_event_open.*$1.*\) = [0-9]" calls
}

traced() {
	strace -v -o calls -e trace=perf_event_open "$@"
}

test_setup '
	build_workload w -fno-omit-frame-pointer <<-\EOF
	#include "work.h"
	#include <fcntl.h>
	#include <sched.h>
	FRAME void first(void) { fault(); }
	FRAME void second(void) { fault(); }
	FRAME void by_kernel(void) { pipe(mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }
	FRAME void move(int cpu) { cpu_set_t set; CPU_ZERO(&set); CPU_SET(cpu, &set); sched_setaffinity(0, sizeof(set), &set); }
	int main(void)
	{
		move(0);
		for (int i = 0; i < 30; i++) first();
		move(1);
		for (int i = 0; i < 50; i++) second();
		for (int i = 0; i < 7; i++) by_kernel();
	}
	EOF
'

test_expect_success 'a precise profile has the stacks of an imprecise one' '
	profile -e page-faults -c 1 ./w &&
	expect_eq "$(weight ";$MAIN;by_kernel;.*pipe.*;$DO_SYSCALL;")" 7 &&
	grep -E ";(touch|by_kernel;.*;$DO_SYSCALL;.*) " out.folded >expected &&
	for event in page-faults:p page-faults:ppp page-faults:P page-faults/call-graph=fp,max-stack=2/pp; do
		profile -e $event -c 1 ./w &&
		grep -E ";(touch|by_kernel;.*;$DO_SYSCALL;.*) " out.folded >actual &&
		test_cmp expected actual || return 1
	done &&
	profile -e cpu-clock:pp -F 5000 -- dd if=/dev/zero of=/dev/null bs=1M count=500 &&
	expect_whole 95
'

test_expect_success 'a program can take stacks, whatever the precision and the call graph' '
	build_bpf stacks <<-\EOF &&
	struct { __uint(type, BPF_MAP_TYPE_STACK_TRACE); __uint(max_entries, 1024); __type(key, int);
		 __type(value, long[32]); } stacks SEC(".maps");
	SEC("perf_event") int keep(void *ctx)
	{
		long frame;

		return bpf_get_stackid(ctx, &stacks, BPF_F_USER_STACK | BPF_F_REUSE_STACKID) >= 0 &&
		       bpf_get_stack(ctx, &frame, 8, BPF_F_USER_STACK) == 8;
	}
	EOF
	for mode in no fp dwarf bpf; do
		for modifiers in u up; do
			perf-bpf record -e stacks.o -e page-faults:$modifiers -c 1 --call-graph $mode ./w &&
			perf script --no-inline -F ip,sym | awk "{ print \$2 }" | xargs | sed "s/touch/\n&/g" |
				grep -oE "^touch( (first|second|main))*" | sort | uniq -c >$modifiers &&
			perf evlist -v | grep -o "sample_type: [^,]*" >>$modifiers || return 1
		done
		expect_eq "$(awk "/touch/ { n += \$1 } END { print n }" up)" 80 && test_cmp u up || return 1
	done &&
	fold_perf_data &&
	expect_eq "$(weight "^;$MAIN;first;touch$")" 30
'

test_setup 'a program that keeps every sample' '
	build_bpf all <<-\EOF
	SEC("perf_event") int all(void *ctx) { return 1; }
	EOF
'

test_expect_success 'samples for a program are not batched by PEBS' '
	traced perf-bpf record -e all.o -e page-faults:pp -c 1 ./w &&
	opened "precise_ip=2.*wakeup_events=1," && ! opened "precise_ip=2.*wakeup_events=0," &&
	traced perf-bpf record -e page-faults:pp -c 1 ./w &&
	opened "precise_ip=2.*wakeup_events=0," && ! opened "wakeup_events=1,"
'

test_setup 'a library that imitates other PMUs and kernels' '
	build_workload rules -shared -fPIC <<-\EOF
	#define _GNU_SOURCE
	#include <dlfcn.h>
	#include <errno.h>
	#include <linux/perf_event.h>
	#include <stdlib.h>
	#include <sys/syscall.h>
	long syscall(long nr, long a, long b, long c, long d, long e, long f)
	{
		long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
		struct perf_event_attr *attr = nr == SYS_perf_event_open ? (void *)a : NULL;

		if (attr && getenv("OLD") && attr->read_format >= PERF_FORMAT_LOST)
			return errno = EINVAL, -1;
		if (attr && attr->precise_ip > 2)
			return errno = EOPNOTSUPP, -1;
		if (attr && attr->precise_ip && (attr->exclude_guest || attr->exclude_kernel))
			return errno = EINVAL, -1;
		return real(nr, a, b, c, d, e, f);
	}
	EOF
'

# No emulator has these PMUs or runs here with such a kernel, so a library applies their rules.
test_expect_success 'a precise event includes guests if its PMU insists, as AMD'\''s does' '
	for pair in p:1 P:2; do
		LD_PRELOAD=$PWD/rules perf-bpf record -e page-faults:${pair%:*} -c 1 ./w &&
		perf evlist -v >attrs &&
		expect_grep "precise_ip: ${pair#*:}" attrs && expect_no_grep exclude_guest attrs || return 1
	done &&
	LD_PRELOAD=$PWD/rules profile -e page-faults:p -c 1 ./w &&
	expect_eq "$(weight ";touch$")" 80 &&
	LD_PRELOAD=$PWD/rules perf-bpf record -e page-faults:uP -c 1 ./w &&
	perf evlist -v >attrs && expect_grep "exclude_guest: 1" attrs && expect_no_grep precise_ip attrs &&
	expect_error "Invalid argument" env LD_PRELOAD="$PWD/rules" perf-bpf record -e page-faults:pH ./w &&
	expect_error "fewer '\''p'\''" env LD_PRELOAD="$PWD/rules" perf-bpf record -e page-faults:ppp ./w &&
	expect_no_grep "Linux 6.1" stderr
'

test_expect_success 'a kernel without the features of Linux 6.1 is told so' '
	for command in record profile "trace --probe exec=./w;touch"; do
		expect_error "error: perf-bpf needs Linux 6.1 or later, and this kernel ($(uname -r))" \
			env OLD=1 LD_PRELOAD="$PWD/rules" perf-bpf $command ./w || return 1
	done
'

# add_pmu NAME TYPE CPUS [EVENT=CONFIG]...
add_pmu() {
	local event
	mkdir -p "$PMUS/$1/events" && echo "$2" >"$PMUS/$1/type" && echo "$3" >"$PMUS/$1/cpus" || return
	for event in "${@:4}"; do
		echo "config=${event#*=}" >"$PMUS/$1/events/${event%=*}" || return
	done
}

# expect_faults ON-CPU-0 ON-CPU-1
expect_faults() {
	expect_eq "$(weight ";first;touch$") $(weight ";second;touch$")" "$*"
}

# These PMUs have the type of software events, whose codes 2 and 5 are faults and minor faults.
imitate_hybrid_cpu() {
	mount -t tmpfs none $PMUS && test_when_finished "umount $PMUS" &&
		add_pmu cpu_core 1 0 both=2 big=2 && add_pmu cpu_atom 1 1 both=5
}

test_expect_success HW_TWO_CPUS 'an event of one kind of core is opened on those alone' '
	imitate_hybrid_cpu &&
	profile -e cpu_atom/both/ -c 1 ./w 2>stderr && expect_faults 0 50 &&
	expect_grep "^notice: .cpu_atom/both/. samples only on CPU 1:" stderr &&
	profile -e big:p -c 1 ./w && expect_faults 30 0 &&
	perf-bpf record -e all.o -e cpu_core/config=2/ -c 1 --call-graph bpf ./w &&
	fold_perf_data && expect_faults 30 0
'

test_expect_success HW_TWO_CPUS 'a name that both kinds list has the code of each on its own CPUs' '
	imitate_hybrid_cpu &&
	traced perf-bpf profile -o out.folded -e both -c 1 ./w && expect_faults 30 50 &&
	expect_eq "$(opened "SW_PAGE_FAULTS," | sed "s/.*}, [0-9]*, \([0-9]*\),.*/\1/")" 0 &&
	expect_eq "$(opened "SW_PAGE_FAULTS_MIN," | sed "s/.*}, [0-9]*, \([0-9]*\),.*/\1/")" 1
'

test_expect_success HW_TWO_CPUS 'a group runs where its leader does' '
	imitate_hybrid_cpu &&
	perf-bpf record -e "{cpu_atom/both/,page-faults}" -c 1 --call-graph bpf ./w 2>stderr &&
	fold_perf_data && expect_faults 0 100 &&
	expect_grep "^notice: .page-faults. samples only on CPU 1:" stderr &&
	expect_error "exists on none of the target" perf-bpf record -e "{cpu_atom/both/,big}" ./w &&
	echo >$PMUS/cpu_atom/cpus &&
	expect_error "exists on none of the target" perf-bpf record -e cpu_atom/both/ ./w
'

# Without counters the kernel refuses these, so only the first attempt shows.
test_expect_success HW_TWO_CPUS 'raw and generic events go to the right PMU' '
	imitate_hybrid_cpu &&
	add_pmu cpu_core 4 1 && add_pmu cpu_atom 10 1 &&
	test_might_fail traced perf-bpf record -e r003c ./w &&
	expect_eq "$(sed -n "s/.*PERF_TYPE_RAW.*}, [0-9]*, \([0-9]*\),.*/\1/p" calls)" 1 &&
	test_might_fail traced -X raw perf-bpf record -e cpu_atom/instructions/ ./w &&
	expect_grep -E "type=0, .*config=(0xa00000001|0xa<<32\|0x1),.*}, [0-9]*, 1," calls
'

test_done
