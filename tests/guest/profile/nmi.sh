#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: x86
test_description='stacks that are taken in NMI context, on all CPUs at once'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

# Each call has a stack of its own, which spells its number in binary.
on_host '
	write_workload_header &&
	build_workload w <<-\EOF
	#include "work.h"
	#include <fcntl.h>
	#include <pthread.h>
	#include <sched.h>
	static long fd, nr_cpus, nr_calls, naps;
	FRAME void one(long n, long rest);
	FRAME void zero(long n, long rest) { rest ? (rest & 1 ? one : zero)(n, rest / 2) : (void)lseek(fd, n, SEEK_SET); }
	FRAME void one(long n, long rest) { rest ? (rest & 1 ? one : zero)(n, rest / 2) : (void)lseek(fd, n, SEEK_SET); }
	FRAME void *loop(void *cpu)
	{
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET((long)cpu, &set);
		sched_setaffinity(0, sizeof(set), &set);
		for (long n = (long)cpu; n < nr_calls; n += nr_cpus)
			zero(n, n), naps && n % 20 < nr_cpus && usleep(5000); /* not a wait: time off the CPU */
		return 0;
	}
	int main(int argc, char **argv)
	{
		pthread_t ids[nr_cpus = sysconf(_SC_NPROCESSORS_ONLN)];

		fd = open("/dev/null", O_RDONLY);
		nr_calls = atol(argv[1]), naps = argc > 2;
		for (long i = 0; i < nr_cpus; i++)
			pthread_create(ids + i, 0, loop, (void *)i);
		for (long i = 0; i < nr_cpus; i++)
			pthread_join(ids[i], 0);
	}
	EOF
'

CALLS=${NMI_CALLS:-4000}
OPTIMIZE=/proc/sys/debug/kprobes-optimization

# Past the function tracer's call, a kprobe that is not optimised is an int3, and that is an NMI.
test_setup '
	mount -t tmpfs none /usr/lib/debug && cleanup "umount /usr/lib/debug" &&
	echo 0 >$OPTIMIZE && cleanup "echo 1 >$OPTIMIZE" &&
	if grep -q ^CONFIG_X86_KERNEL_IBT=y /boot/config-*; then offset=9; else offset=5; fi &&
	PROBE="seek=null_lseek+$offset n=%si:u64"
'

test_expect_success 'at most 1 in 1,000 samples of record lacks its stack, and none has a wrong one' '
	perf-bpf record --probe "$PROBE" --call-graph bpf --summary summary.json -- \
		sh -c "cat /sys/kernel/debug/kprobes/list >list && exec ./w $CALLS" 2>stderr &&
	expect_grep null_lseek list && expect_no_grep -E "FTRACE|OPTIMIZED" list &&
	expect_summary seek kept=$CALLS &&
	whole=$(sed -n "s/^user stacks: \([0-9]*\) whole, 0 cut$/\1/p" stderr) &&
	expect_between $((CALLS - CALLS / 1000)) "$whole" $CALLS &&
	perf script --kallsyms /dev/null --no-inline -F trace:trace,ip,sym | awk "
		function check() { right += has_stack && wanted == spelt }
		/n=/ { if (NR > 1) check(); wanted = substr(\$NF, 3); spelt = has_stack = 0 }
		\$2 == \"zero\" || \$2 == \"one\" { spelt = 2 * spelt + (\$2 == \"one\") }
		\$2 == \"loop\" { spelt /= 2; has_stack = 1 }
		END { check(); print right }" >right &&
	expect_eq "$(cat right)" "$whole"
'

# The target shares our CPU, and takes it over whenever it wakes.
test_expect_success 'no hit is missed while maps are read or tables are loaded' '
	preempt_fully &&
	taskset -c 0 perf-bpf trace --probe "$PROBE" --by n --interval 0.1 -o table --summary summary.json -- \
		./w $CALLS nap 2>stderr &&
	expect_summary seek hits=$CALLS missed=0
'

test_expect_success 'trace --by stack loses no new stack' '
	perf-bpf trace --probe "$PROBE" --by stack -o out.folded ./w $CALLS 2>stderr &&
	expect_grep "^$CALLS stacks: $CALLS counted, 0 lost; 100.00%" stderr &&
	expect_eq "$(grep -c ";loop;zero;.* 1$" out.folded)" $CALLS
'

test_done
