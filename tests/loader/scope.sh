#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
test_description='programs run for the target only, and nothing is left'
. "$(dirname "$0")/../lib/test.sh"

test_setup '
	build_workload w <<-\EOF &&
	#include <pthread.h>
	#include <sched.h>
	#include <stdio.h>
	#include <stdlib.h>
	#include <sys/wait.h>
	#include <unistd.h>
	__attribute__((noipa)) int f(int n, int *p) { return n; }
	static void *ten(void *arg) { for (int i = 0; i < 10; i++) f(i, &i); return arg; }
	static void family(int depth)
	{
		pthread_t thread;

		for (int i = 0; depth && i < 3; i++) {
			if (!fork()) {
				family(depth - 1);
				_exit(0);
			}
			wait(NULL);
			ten(NULL);
		}
		pthread_create(&thread, NULL, ten, NULL);
		pthread_join(thread, NULL);
		ten(NULL);
	}
	int main(int argc, char **argv)
	{
		if (argc > 1)
			fgetc(fopen(argv[1], "r"));
		family(2);
		return 0;
	}
	EOF
	build_bpf p <<-\EOF
	SEC("exec=./w;plain=f n") int a(void *c, int err, long n) { return n == 3; }
	SEC("exec=./w;made=f p[0]") int b(void *c, int err, long n) { return n == 3; }
	SEC("exec=./w;f%return $retval:s32") int r(void *c, int err, long n) { return n == 3; }
	EOF
'

# 13 processes make 20 calls each, and the four of them that are parents 30 more.
ALL=380

expect_hits() {
	local event
	for event in plain made f__return; do
		expect_summary $event hits="$1" kept=$(($1 / 10)) lost=0 &&
			expect_samples $(($1 / 10)) $event || return
	done
}

test_expect_success 'the filter holds as threads, children and grandchildren exit' '
	perf-bpf record -e p.o --summary summary.json -- ./w &&
	expect_hits $ALL
'

# On one CPU the kernel swaps the events of related tasks in place of switching them.
test_expect_success 'and when they all share a CPU' '
	for i in 1 2 3; do
		perf-bpf record -e p.o --summary summary.json -- taskset -c 0 ./w &&
		expect_hits $ALL || return 1
	done
'

test_expect_success 'without inheritance only the first thread counts' '
	perf-bpf record -i -e p.o --summary summary.json -- ./w &&
	expect_hits 40 &&
	perf-bpf record -e p.o/no-inherit/ --summary summary.json -- ./w &&
	expect_hits 40
'

for option in "-p $ALL" "-t 40"; do
	test_expect_success "${option% *} sees its target and not a twin" '
		mkfifo go &&
		{ ./w go >/dev/null 2>&1 & } && target=$! &&
		test_when_finished "kill $target 2>/dev/null || :" &&
		wait_until grep -qx w /proc/$target/comm &&
		perf-bpf record ${option% *} $target -e p.o --summary summary.json -- \
			sh -c "./w && echo >go && sleep 60" &&
		wait $target &&
		expect_hits ${option#* }
	'
done

test_expect_success 'no page is brought in for another process, or before the probe is enabled' '
	build_workload peek <<-\EOF &&
	#include <stdio.h>
	#include <sys/mman.h>
	__attribute__((noipa)) void peek(const char *p) { }
	int main(void)
	{
		char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		unsigned char resident;

		getchar();
		peek(page);
		return mincore(page, 4096, &resident) || printf("%d\n", resident & 1) < 0;
	}
	EOF
	probe="multi=yes;exec=./peek;peek p[0]" &&
	expect_eq "$(perf-bpf record --probe "$probe" -- ./peek </dev/null)" 1 &&
	expect_eq "$(perf-bpf record -D 60000 --probe "$probe" -- ./peek </dev/null)" 0 &&
	mkfifo go seen &&
	{ ./peek <go >seen & } &&
	expect_eq "$(perf-bpf record --probe "$probe" -- sh -c "echo >go; cat seen")" 0
'

test_expect_success '-p of a process whose first thread has exited' '
	mkfifo go &&
	build_workload headless <<-\EOF &&
	#include <pthread.h>
	#include <stdio.h>
	__attribute__((noipa)) void f(void) { }
	static void *work(void *arg) { fgetc(fopen("go", "r")); f(); f(); return arg; }
	int main(void) { pthread_t thread; pthread_create(&thread, NULL, work, NULL); pthread_exit(NULL); }
	EOF
	{ ./headless >/dev/null 2>&1 & } && target=$! &&
	test_when_finished "kill $target 2>/dev/null || :" &&
	wait_until grep -q zombie /proc/$target/status &&
	perf-bpf record -p $target --probe "exec=./headless;f" -- sh -c "echo >go && exec sleep 60" &&
	expect_eq "$(perf script --no-demangle -F ip,sym | awk "{ print \$2 }" | xargs)" "f f"
'

test_expect_success 'in a PID namespace' '
	unshare -pf --mount-proc perf-bpf record -e p.o --summary summary.json -- ./w &&
	expect_hits $ALL &&
	expect_no_probes
'

test_expect_success 'runs at once keep to their own targets' '
	pids= &&
	for i in 1 2 3 4; do
		{ perf-bpf record -e p.o -o $i.data --summary $i.json -- ./w & } &&
		pids="$pids $!" || return 1
	done &&
	for pid in $pids; do wait $pid || return 1; done &&
	for i in 1 2 3 4; do
		cp $i.json summary.json && cp $i.data perf.data && expect_hits $ALL || return 1
	done &&
	wait_until no_own_probes
'

# start_run: a run in a process group of its own, whose command is under way.
start_run() {
	rm -f started
	setsid perf-bpf record -v -e one.o -- sh -c './w && touch started && exec sleep 60' 2>log &
	run=$!
	wait_until test -e started && ! no_own_probes log
}

test_setup 'a program that keeps every hit' '
	build_bpf one <<<"SEC(\"exec=./w;f\") int a(void *c) { return 1; }"
'

test_expect_success 'no signal leaves a probe, even sent to the whole group' '
	for signal in TERM HUP USR1 KILL; do
		start_run &&
		kill -$signal -- -$run &&
		{ wait $run || :; } &&
		expect_no_probes log || return 1
	done
'

test_expect_success 'a later run sweeps up after a dead one, and not after a live one' '
	start_run && cp log live.log && live=$run &&
	start_run &&
	janitor=$(pgrep -P $run probe-janitor) &&
	kill -KILL $janitor && kill -KILL -- -$run &&
	{ wait $run || :; } &&
	swept() { perf-bpf record -e one.o -o other.data -- true && no_own_probes log; } &&
	wait_until swept &&
	! no_own_probes live.log &&
	kill $live &&
	{ wait $live || :; } &&
	expect_no_probes live.log
'

test_expect_success 'hits that find the buffer full are counted as lost' '
	build_workload burst <<-\EOF &&
	#include <signal.h>
	#include <unistd.h>
	__attribute__((noipa)) void f(int n, int *p) { }
	int main(void)
	{
		kill(getppid(), SIGSTOP);
		for (int i = 0; i < 4000; i++)
			f(i, &i);
		return kill(getppid(), SIGCONT);
	}
	EOF
	build_bpf half <<-\EOF &&
	SEC("exec=./burst;plain=f n") int a(void *c, int err, long n) { return n & 1; }
	SEC("exec=./burst;made=f p[0]") int b(void *c, int err, long n) { return n & 1; }
	EOF
	perf-bpf record -m 2 -e half.o --summary summary.json -- ./burst &&
	for event in plain made; do
		kept=$(perf script -F event 2>/dev/null | grep -c ":$event:") &&
		test "$kept" -lt 2000 &&
		expect_summary $event hits=4000 filtered=2000 kept=$kept lost=$((2000 - kept)) || return 1
	done
'

test_done
