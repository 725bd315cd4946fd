#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='trace: tables and programs on tracepoints and kprobes'
. "$(dirname "$0")/../../lib/test.sh"

on_host '
	build_workload w <<-\EOF &&
	#include <arpa/inet.h>
	#include <unistd.h>
	int main(void)
	{
		struct sockaddr_in to = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) } };
		char text[] = "abcdefg";
		int fd = socket(AF_INET, SOCK_STREAM, 0);

		for (int n = 1; n <= 100; n++)
			lseek(77, n - 50, 0);
		for (int n = 1; n <= 3; n++)
			write(77, text, n), pwrite(77, text + 3, 4, n);
		connect(77, (void *)&to, sizeof(to));
		to.sin_port = 0;
		bind(fd, (void *)&to, sizeof(to));
		listen(fd, 1);
		return 0;
	}
	EOF
	build_bpf glob <<-\EOF
	/* "data" is the fourth argument of one, and the fifth of the other. */
	SEC("syscalls:sys_enter_write,syscalls:sys_enter_pwrite64 $params data=buf(buf, count)")
	int by_name(void *ctx, struct { char data[4]; int data__len; long fd; } *a,
		    struct { long last; } *out)
	{
		out->last = a->data[(a->data__len - 1) & 3];
		return a->fd == 77;
	}
	SEC("syscalls:sys_enter_lsee* offset:s64 fd")
	int by_position(void *ctx, int err, long offset, long fd) { return fd == 77 && offset < -47; }
	SEC("syscalls:sys_enter_connect")
	int unlisted(void *ctx, struct { long addrlen; } *a, struct { long twice; } *out)
	{
		out->twice = 2 * a->addrlen;
		return 1;
	}
	EOF
'

# rows FILTER OPTION...
rows() {
	perf-bpf trace -q --json "${@:2}" -- ./w >actual && jq -cs "map($1)" actual
}

test_expect_success 'as text, a list of tracepoints is one table, and JSON has a row for each' '
	avoid_preemption &&
	list="syscalls:sys_enter_lsee*,syscalls:sys_enter_pwrite*" &&
	perf-bpf trace --probe "$list" --count -- ./w >actual 2>stderr &&
	expect_eq "$(grep hits stderr)" "$list: 4 sites, 103 hits, 103 kept, 0 filtered, 0 lost, 0 failed reads" &&
	cat >expected <<-EOF &&
	$list:
	       count  event
	         100  syscalls:sys_enter_lseek
	           3  syscalls:sys_enter_pwrite64
	EOF
	test_cmp expected actual &&
	expect_eq "$(rows .count --probe "$list" --count | jq -c sort)" "[0,0,3,100]"
'

test_expect_success 'statistics, steps and --clear' '
	avoid_preemption &&
	expect_eq "$(rows "[.count, .min, .p50, .max, .buckets[0].min]" \
		--probe syscalls:sys_enter_lseek --stats offset:s64 --hist offset:s64 --step 20 \
		--by fd --interval 100 --clear)" "[[100,-49,0,50,-60]]" &&
	expect_eq "$(rows "[.count, .min, .p90]" --probe syscalls:sys_enter_lseek --stats offset:s64 \
		--interval 100 --clear)" "[[100,-49,40]]"
'

test_expect_success 'the array of a tracepoint is a key, in its own format as text' '
	perf-bpf trace --probe "sock:inet_sock_set_state sum=newstate+0" \
		--by saddr,newstate,sum,newstate:u32 -- ./w >actual &&
	expect_grep -E "^ +1  127.0.0.1  +TCP_LISTEN +10 +10$" actual &&
	expect_eq "$(rows "select(.by.newstate == 10) | .by.saddr" --probe sock:inet_sock_set_state \
		--by saddr,newstate)" "[[127,0,0,1]]"
'

test_expect_success 'a key that is too large for the stack, and a symbol of the kernel' '
	expect_eq "$(rows "[.count, (.by[] | .[:15])]" --probe ${SYS}lseek \
		--by "%$IP_REG:symbol,buf(&@linux_banner, 600)" | sed "s/sys_lse[^\"]*/sys/")" \
		"[[100,\"${SYS%_}\",\"Linux version $(uname -r | head -c1)\"]]"
'

test_expect_success 'a struct that a program does not use is not looked for in its tracepoint' '
	build_bpf unused <<-\EOF &&
	struct other { long no_such_field; int bit:1; };
	SEC("syscalls:sys_enter_connect") int f(void *ctx, struct other *unused) { return bpf_ktime_get_ns() > 0; }
	EOF
	expect_eq "$(rows .fields.fd -e unused.o)" "[77]"
'

test_expect_success 'programs get the arguments of each tracepoint, and add fields' '
	avoid_preemption &&
	expect_eq "$(rows ".fields | .offset // .last // [.fd, .twice]" -e glob.o)" \
		"[-49,-48,97,103,98,103,99,103,[77,32]]" &&
	expect_eq "$(rows "select(.by) | [.by.last, .count]" -e glob.o --by last --top 1)" "[[103,3]]"
'

# has_paused: a janitor sleeps, and still holds an event for each tracepoint of ./list.
has_paused() {
	local janitor
	for janitor in $(pgrep -x probe-janitor); do
		grep -q nanosleep "/proc/$janitor/wchan" &&
			[ "$(find "/proc/$janitor/fd" -lname '*perf_event*' | wc -l)" = "$(wc -l <list)" ] &&
			return
	done
	return 1
}

# The first run stays in its set-up until the pipe has a reader.
test_expect_success 'the closing of many tracepoints waits for a run that is being set up' '
	printf "%s\n" /sys/kernel/tracing/events/syscalls/sys_enter_[fg]* >list &&
	mkfifo pipe &&
	{ perf-bpf trace -e sched:sched_process_exec -o pipe -- true & } &&
	test_when_finished "cat pipe && wait" &&
	wait_until grep -q "^[0-9]*: OFDLCK.*:$(stat -c %i /sys/kernel/tracing/README) " /proc/locks &&
	perf-bpf trace --probe "syscalls:sys_enter_[fg]*" --count -- true &&
	wait_until -t 8 has_paused
'

test_expect_success 'a tracepoint without its system, and a key of bpftrace, get hints' '
	expect_error "is written '\''sched:sched_switch" perf-bpf trace --probe kprobe:sched_switch true &&
	expect_error "the key '\''stack" perf-bpf trace --probe sched:sched_switch --by kstack true
'

test_done
