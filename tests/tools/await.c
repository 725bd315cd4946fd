// SPDX-License-Identifier: GPL-2.0-only
/*
 * Waits for a condition, where a fixed sleep would be too short on a busy machine.
 *
 *   await cpu PID MS   until the process has used MS more milliseconds of CPU time
 *   await rounds       until the perf-bpf that started this command has drained its buffers three
 *                      times, which takes a record through all of its stages
 */
#include "await.h"

#include "base/clock.h"
#include "base/text.h"

#define NR_ROUNDS 3
#define LIMIT_S 120

static int await_cpu(pid_t pid, u64 ms)
{
	struct timespec now;
	clockid_t clock;
	u64 end_ns = 0;

	alarm(LIMIT_S);
	if (clock_getcpuclockid(pid, &clock) == 0) {
		while (usleep(AWAIT_POLL_US) == 0 && clock_gettime(clock, &now) == 0) {
			u64 used_ns = now.tv_sec * NSEC_PER_SEC + now.tv_nsec;

			end_ns = end_ns ?: used_ns + ms * NSEC_PER_MSEC;
			if (used_ns >= end_ns)
				return 0;
		}
	}
	fprintf(stderr, "await: process %d has gone\n", pid);
	return 1;
}

int main(int argc, char **argv)
{
	if (argc == 4 && streq(argv[1], "cpu"))
		return await_cpu((pid_t)strtol(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
	if (argc != 2 || !streq(argv[1], "rounds")) {
		fputs("usage: await cpu PID MS | await rounds\n", stderr);
		return 2;
	}
	await_rounds(NR_ROUNDS);
	return 0;
}
