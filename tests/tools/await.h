/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PERF_BPF_TESTS_AWAIT_H
#define PERF_BPF_TESTS_AWAIT_H

/*
 * Lets a workload wait until the perf-bpf that started it has dealt with what it has done so far.
 *
 * perf-bpf's first thread goes round a loop: it sleeps in poll(), drains its buffers, and sleeps
 * again. If it is seen in poll() twice, and has gone to sleep anew in between, then it has made one
 * whole round. That holds however slow the machine is. Workloads include this file alone.
 */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define AWAIT_POLL_US 1000
#define AWAIT_MAX_POLLS 100000

/* Returns the number after KEY in /proc/PID/FILE, or -1 if there is none. PID 0 is the caller. */
static inline long await_read(long pid, const char *file, const char *key)
{
	char path[64], text[4096] = "", *end;
	const char *found;
	long number;
	int fd;

	snprintf(path, sizeof(path), "/proc/%ld/%s", pid, file);
	if (!pid)
		snprintf(path, sizeof(path), "/proc/self/%s", file);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return -1;
	found = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, key) : NULL;
	close(fd);
	if (!found)
		return -1;
	found += strlen(key);
	number = strtol(found, &end, 10);
	return end == found ? -1 : number;
}

/* Returns the nearest ancestor that is called perf-bpf. The caller exits if there is none. */
static inline long await_find_observer(void)
{
	long pid = 0;

	do
		pid = await_read(pid, "status", "\nPPid:");
	while (pid > 0 && await_read(pid, "status", "Name:\tperf-bpf\nUmask:") < 0);
	if (pid <= 0) {
		fputs("await: perf-bpf did not start this process\n", stderr);
		_exit(99);
	}
	return pid;
}

static inline int await_is_in_poll(long pid)
{
	long call = await_read(pid, "syscall", "");

#ifdef SYS_poll
	if (call == SYS_poll)
		return 1;
#endif
	return call == SYS_ppoll;
}

/* Returns once perf-bpf has made NR whole rounds. The caller exits if that takes minutes. */
static inline void await_rounds(int nr)
{
	const char *sleeps = "\nvoluntary_ctxt_switches:";
	long pid = await_find_observer(), last_seen = -1;
	int polls_left = AWAIT_MAX_POLLS;

	while (polls_left--) {
		usleep(AWAIT_POLL_US);
		if (await_read(pid, "status", sleeps) == last_seen || !await_is_in_poll(pid))
			continue;
		if (!nr--)
			return;
		last_seen = await_read(pid, "status", sleeps);
	}
	fputs("await: perf-bpf does not go round its loop\n", stderr);
	_exit(99);
}

#endif
