#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# test: arch
test_description='whole stacks in keys, at each kind of event and with each verifier'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

on_host '
	write_workload_header &&
	cat >keys.c <<-\EOF &&
	#include <perf-bpf.h>
	LICENSE("GPL");
	struct key { long where; struct perf_whole_stack stack; };
	struct {
		__uint(type, BPF_MAP_TYPE_HASH);
		__uint(max_entries, 1000);
		__type(key, struct key);
		__type(value, __u64);
	} calls SEC(".maps");
	static __always_inline int count(void *ctx, long where)
	{
		struct key key = { where };
		__u64 zero = 0, *n;

		perf_whole_stack_get(ctx, &key.stack);
		bpf_map_update_elem(&calls, &key, &zero, BPF_NOEXIST);
		if ((n = bpf_map_lookup_elem(&calls, &key)))
			__sync_fetch_and_add(n, 1);
		return 0;
	}
	SEC("syscalls:sys_exit_munmap") int small(void *ctx) { return count(ctx, 1); }
	SEC("unmap=__vm_munmap") int large(void *ctx)
	{
		char name[320];

		bpf_get_current_comm(name, sizeof(name));
		return name[0] ? count(ctx, 2) : 0;
	}
	SEC("perf_event") int sampled(void *ctx) { return count(ctx, 3); }
	EOF
	dump_object keys.c &&
	build_workload w -pthread <<-\EOF
	#include "work.h"
	#include <pthread.h>
	#include <sys/prctl.h>
	#define THREADS 20
	static pthread_barrier_t all;
	static volatile int has_last_run, preempts;
	FRAME void faulty(void) { fault(); }
	FRAME void leaf(void) { }
	FRAME void deep(int n)
	{
		if (n)
			deep(n - 1);
		else do
			leaf();
		while (!has_last_run);
	}
	/* Each takes the CPU from the one before, which spends nearly all its time in the unwinder. */
	static void *busy(void *arg)
	{
		long rank = (long)arg;

		prctl(PR_SET_NAME, "busy");
		if (preempts && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ rank }))
			abort();
		pthread_barrier_wait(&all);
		if (!preempts)
			return NULL;
		usleep(rank * 10000); /* not a wait: they start in turn */
		if (rank == THREADS)
			has_last_run = 1;
		deep(900);
		return NULL;
	}
	int main(int argc, char **argv)
	{
		pthread_t threads[THREADS];

		for (int i = 0; argc == 1 && i < 20; i++)
			faulty();
		if (argc == 1)
			return 0;
		preempts = argc > 2;
		pthread_barrier_init(&all, NULL, THREADS + 1);
		for (long i = 0; i < THREADS; i++)
			pthread_create(&threads[i], NULL, busy, (void *)(i + 1));
		pthread_barrier_wait(&all);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	}
	EOF
'

# The sum of the field $1 in the JSON objects of $3 whose stack goes through faulty, by $2.
through_faulty() {
	jq -s -c "map(select(.by.stack | any(.function == \"faulty\"))) | group_by($2) | map(map($1) | add)" "$3"
}

test_expect_success 'a program has stacks at a tracepoint, a kprobe and a sample' '
	avoid_preemption &&
	perf-bpf trace -e keys.o -e page-faults/period=1/u --json --map-dump calls -o lines ./w &&
	jq -c ".maps.calls[]? | { value, by: .key }" lines >rows &&
	expect_eq "$(through_faulty .value .by.where rows | cut -d, -f1,2)" "[20,20" &&
	expect_eq "$(jq "select(.by.where == 3 and .by.stack[0].function == \"touch\") | .value" rows)" 20 &&
	expect_eq "$(jq -r "select(.by.where == 2) | .by.stack[0].function" rows | sort -u)" __vm_munmap
'

# At the barrier, the first thread wakes those that are called busy, or one of them wakes it.
test_expect_success 'comm is the field of sched_waking, with a stack as without' '
	perf-bpf trace --probe sched:sched_waking --by comm,stack -o out.folded --summary summary.json \
		./w threads &&
	expect_grep -E "^comm=(w;busy|busy;w);" out.folded &&
	expect_eq "$(weight "^comm=")" "$(summary_field sched:sched_waking kept)"
'

# The test of text makes the start's program large enough to be paused.
test_expect_success 'the descriptors that bash has opened and never closed, by stack' '
	avoid_preemption &&
	cat >leak.sh <<-\EOF &&
	for i in 1 2 3; do read -r line </etc/passwd; done
	exec 3</etc/passwd 4</etc/passwd
	for fd in /proc/$$/fd/*; do [ "$fd" -ef /etc/passwd ] && echo "${fd##*/}"; done >expected
	true
	EOF
	perf-bpf trace --from "syscalls:sys_exit_openat fd=ret" --filter "fd >= 0 && comm == bash" \
		--key pid,fd --to syscalls:sys_enter_close --key pid,fd --outstanding --by fd,stack --json -o table \
		bash leak.sh 3<&- 4<&- 5<&- 6<&- 7<&- &&
	jq "select(.count == 1 and any(.by.stack[]; .function == \"do_redirections\")) | .by.fd" table >actual &&
	expect_eq "$(wc -l <expected)" 2 &&
	test_cmp expected actual
'

# Each thread is renamed from w to busy, and none is renamed again.
test_expect_success 'a filter that tells the ends from the starts goes on doing so' '
	perf-bpf trace --from task:task_rename --filter "newcomm == busy" --to task:task_rename \
		--filter "newcomm != busy" --outstanding --by newcomm,oldcomm --json -o table ./w threads &&
	expect_eq "$(jq -c "[.by.oldcomm, .by.newcomm, .count]" table)" "[\"w\",\"busy\",20]"
'

test_expect_success 'no stack is lost while many threads are preempted in the unwinder' '
	preempt_fully &&
	perf-bpf trace --probe "exec=./w;leaf" --by stack -o out.folded --summary summary.json -- \
		taskset -c 0 ./w threads preempting &&
	expect_eq "$(jq -c "[.stacks.taken, .stacks.lost]" summary.json)" "[$(summary_field leaf hits),0]" &&
	expect_eq "$(weight "^busy;")" "$(summary_field leaf hits)"
'

test_done
