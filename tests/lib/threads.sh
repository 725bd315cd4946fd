# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A running process with many threads, for the host and the guests. Source it after test.sh.

# start N: ./w with N threads, as $pid. After ./go, each calls f(), g() and h(), and so does one new
# thread and one child of the last of them.
start() {
	rm -f ready go finished
	./w "$1" &
	pid=$!
	test_when_finished "kill $pid; wait $pid; :" && wait_until -t 60 test -e ready
}

# observe LIMIT OPTION...: lists perf-bpf's descriptors and mappings, and lets the calls be made.
observe() {
	prlimit --nofile="$1" perf-bpf "${@:2}" --summary summary.json -p "$pid" -- sh -c '
		ls -l /proc/$PPID/fd >fds; cat /proc/$PPID/maps >maps
		touch go; until [ -e finished ]; do sleep 0.05; done' >out 2>stderr ||
		fail "$(cat stderr)"
}

# expect_events MOST: at most so many descriptors are of perf events, and none has a ring.
expect_events() {
	[ "$(grep -c perf_event fds)" -le "$1" ] || fail "$(grep -c perf_event fds) events" || return
	expect_no_grep perf_event maps
}

build_threads() {
	build_workload w -pthread <<-\EOF
	#include <fcntl.h>
	#include <pthread.h>
	#include <stdlib.h>
	#include <sys/wait.h>
	#include <unistd.h>
	static pthread_barrier_t barrier;
	__attribute__((noipa)) int f(int n) { return n; }
	__attribute__((noipa)) int g(int n) { return n; }
	__attribute__((noipa)) int h(int n) { return n; }
	static void *call(void *unused) { f(1); g(2); h(3); return 0; }
	static void *run(void *is_last)
	{
		pthread_t late;

		pthread_barrier_wait(&barrier);
		if (is_last) {
			pthread_create(&late, 0, call, 0);
			pthread_join(late, 0);
			if (!fork()) _exit(!!call(0));
			wait(0);
		}
		return call(0);
	}
	int main(int argc, char **argv)
	{
		long nr = atoi(argv[1]);
		pthread_t ids[nr];
		pthread_attr_t attr;

		pthread_attr_init(&attr);
		pthread_attr_setstacksize(&attr, 65536);
		pthread_barrier_init(&barrier, 0, nr + 1);
		for (long i = 0; i < nr; i++)
			if (pthread_create(ids + i, &attr, run, (void *)(long)(i == nr - 1))) return 1;
		creat("ready", 0600);
		while (access("go", F_OK)) usleep(10000);
		pthread_barrier_wait(&barrier);
		for (long i = 0; i < nr; i++) pthread_join(ids[i], 0);
		creat("finished", 0600);
		pause();
	}
	EOF
}
