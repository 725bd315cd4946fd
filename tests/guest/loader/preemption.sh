#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='a program on a uprobe keeps its own values when another thread preempts it'
. "$(dirname "$0")/../../lib/test.sh"
. "$SOURCE_DIR/tests/lib/profile.sh"

# Four threads share one CPU, and two of them keep waking up. Each passes its own thread ID.
on_host '
	build_workload w -fno-optimize-sibling-calls <<-\EOF &&
	#define _GNU_SOURCE
	#include <pthread.h>
	#include <sched.h>
	#include <stdlib.h>
	#include <sys/sdt.h>
	#include <unistd.h>
	struct ids { long a, b, c; };
	#define FRAME __attribute__((noipa))
	/* The kernel emulates the first instruction. */
	#ifdef __aarch64__
	#define START "b .+4"
	#else
	#define START "push %rbx; pop %rbx"
	#endif
	#define HIT(name) FRAME long name(struct ids *r) { asm volatile(START); return r->a; }
	HIT(plain) HIT(sleepable) HIT(nested) HIT(jumps) HIT(linked)
	static int rounds;
	static inline __attribute__((always_inline)) void *work(int naps)
	{
		struct ids r = { gettid(), gettid(), gettid() };
		for (int i = 0; i < rounds; i++) {
			plain(&r), sleepable(&r), nested(&r), jumps(&r), linked(&r);
			STAP_PROBE(w, marker);
			if (naps && i % 10 == 0)
				usleep(20); /* not a wait: waking preempts the others */
		}
		return NULL;
	}
	#define THREAD(n) FRAME void *thread##n(void *unused) { pthread_setname_np(pthread_self(), "t" #n); return work(n & 1); }
	THREAD(0) THREAD(1) THREAD(2) THREAD(3)
	int main(int argc, char **argv)
	{
		void *(*run[])(void *) = { thread0, thread1, thread2, thread3 };
		pthread_t threads[4];
		cpu_set_t first = { { 1 } };
		rounds = atoi(argv[1]);
		sched_setaffinity(0, sizeof(first), &first);
		for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, run[i], NULL);
		for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
	}
	EOF
	cat >check.h <<-\EOF &&
	long running, preempted, wrong;
	/* Fills its stack, gives another thread the time to do the same, and looks again. */
	static __always_inline int check(void)
	{
		long tid = (__u32)bpf_get_current_pid_tgid();
		volatile long copies[12];
		for (int i = 0; i < 12; i++) copies[i] = tid;
		*(volatile long *)&running = tid;
		for (int i = 0; i < 100; i++) bpf_ktime_get_ns();
		if (*(volatile long *)&running != tid) __sync_fetch_and_add(&preempted, 1);
		for (int i = 0; i < 12; i++)
			if (copies[i] != tid) return __sync_fetch_and_add(&wrong, 1), 1;
		return 1;
	}
	EOF
	program() { { echo "#include \"check.h\"" && cat; } | build_bpf "$1"; } &&
	program plain <<<"SEC(\"exec=./w;e=plain r->a\") int f(void *ctx) { return check(); }" &&
	program sleepable <<<"SEC(\"uprobe.s/./w:sleepable\") int e(void *ctx) { return check(); }" &&
	program linked <<<"SEC(\"exec=./w;e=link*\") int f(void *ctx) { return check(); }" &&
	program marker <<<"SEC(\"exec=./w;e=%w:marker\") int f(void *ctx) { return check(); }" &&
	program nested <<-\EOF &&
	static __noinline int inner(void) { return check(); }
	SEC("exec=./w;e=nested%return r->a") int f(void *ctx) { return inner(); }
	EOF
	program jumps <<-\EOF
	SEC("uprobe") int second(void *ctx) { return check(); }
	struct {
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY);
		__uint(max_entries, 1);
		__type(key, int);
		__array(values, int(void *));
	} next SEC(".maps") = { .values = { second } };
	SEC("exec=./w;e=jumps") int f(void *ctx) { bpf_tail_call(ctx, &next, 0); return 0; }
	EOF
'

preempt_fully

# expect_own_stack KIND: only the newest kernel shares stacks, so there a run must also be preempted.
# The arm64 guests do not preempt these programs.
expect_own_stack() {
	for _ in $(seq 10); do
		perf-bpf record -B -N -e "$1.o" --map-dump all --summary summary.json -- ./w 150 &&
			expect_eq "$(jq -c "[.events[0].kept, .maps.wrong]" summary.json)" "[600,0]" || return
		[ "$TEST_ARCH-$GUEST_KERNEL" = x86-newest ] && [ "$(jq .maps.preempted summary.json)" = 0 ] || return 0
	done
	fail "no run was preempted"
}

for kind in plain sleepable linked marker nested jumps; do
	test_expect_success "the stack of a program: $kind" 'expect_own_stack $kind'
done

# The newest arm64 kernel leaves some helpers to the JIT, and so cannot do without it.
test_expect_success 'a program with subprograms loads without the JIT too' '
	test_when_finished "echo 1 >/proc/sys/net/core/bpf_jit_enable" &&
	echo 0 >/proc/sys/net/core/bpf_jit_enable &&
	if [ "$GUEST_NAME" = arm64-newest ]; then
		expect_error bpf_jit_enable=1 perf-bpf record -e nested.o -- ./w 10 &&
			expect_error bpf_jit_enable=1 perf-bpf profile ./w 10
	else
		perf-bpf record -B -N -e nested.o --summary summary.json -- ./w 10 &&
			expect_summary e__return kept=40
	fi
'

test_expect_success 'samples, with values from the entry' '
	perf-bpf trace --json -m 8M -o lines --probe "exec=./w;plain%return r->a r->b r->c v=\$retval" \
		-- ./w 2000 &&
	expect_eq "$(grep -cE "\"tid\":([0-9]+),.*\"a\":\1,\"b\":\1,\"c\":\1,\"v\":\1}" lines)" 8000
'

test_expect_success 'tables' '
	perf-bpf trace -o table --probe "exec=./w;plain r->a r->b r->c" --by tid,a,b,c -- ./w 4000 &&
	expect_eq "$(grep -cE "^ *4000 +([0-9]+) +\1 +\1 +\1$" table)" 4
'

test_expect_success 'stacks that are counted' '
	perf-bpf trace -o out.folded --probe "exec=./w;plain" --by stack -- ./w 1000 &&
	expect_eq "$(grep -cE "^t(.);.*;thread\1;plain 1000$" out.folded)" 4
'

test_expect_success 'stacks in samples' '
	perf-bpf trace --json -m 8M -o lines --call-graph bpf --probe "exec=./w;plain" -- ./w 1000 &&
	expect_eq "$(grep -cE "\"comm\":\"t(.)\".*\"plain\".*\"thread\1\"" lines)" 4000
'

test_done
