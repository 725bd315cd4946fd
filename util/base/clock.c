// SPDX-License-Identifier: GPL-2.0-only
#include "base/clock.h"

#include <fcntl.h>
#include <pthread.h>

#include "base/file.h"

/* What our time namespace adds, modulo 2^64. */
static u64 monotonic_offset_ns, boottime_offset_ns;

/* A line is a clock's name, seconds and nanoseconds. */
static u64 offset_ns(const char *offsets, const char *clock)
{
	char *at = strstr(offsets, clock);
	u64 seconds;

	if (!at)
		return 0;
	seconds = strtoll(at + strlen(clock), &at, 10);
	return seconds * NSEC_PER_SEC + strtoull(at, NULL, 10);
}

static void read_offsets(void)
{
	int saved_errno = errno;
	__autofree char *offsets = file__read_setting(AT_FDCWD, "/proc/self/timens_offsets");
	__autofree char *ours = file__read_link("/proc/self/ns/time");
	__autofree char *theirs = file__read_link("/proc/self/ns/time_for_children");

	/*
	 * The file describes the namespace of our children. On Linux 6.1, an exec does not enter
	 * that namespace.
	 */
	if (offsets && (!ours || !theirs || streq(ours, theirs))) {
		monotonic_offset_ns = offset_ns(offsets, "monotonic");
		boottime_offset_ns = offset_ns(offsets, "boottime");
	}
	errno = saved_errno;
}

static u64 local_now_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

u64 clock__now_ns(clockid_t clock)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_offsets);
	if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
	    clock == CLOCK_MONOTONIC_COARSE)
		return local_now_ns(clock) - monotonic_offset_ns;
	return local_now_ns(clock) - (clock == CLOCK_BOOTTIME ? boottime_offset_ns : 0);
}

struct timespec clock__deadline(u64 delay_ms)
{
	u64 due_ns = local_now_ns(CLOCK_MONOTONIC) + delay_ms * NSEC_PER_MSEC;

	return (struct timespec){ (time_t)(due_ns / NSEC_PER_SEC), (long)(due_ns % NSEC_PER_SEC) };
}
