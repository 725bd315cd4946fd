// SPDX-License-Identifier: GPL-2.0-only
#include "selftest/workloads.h"

#include <stdio.h>
#include <sys/epoll.h>

#include "base/text.h"

DEFINE_CLEANUP(fclose, FILE)

static struct error *wait_on_nothing(void)
{
	struct epoll_event event;

	for (int round = 0; round < WORKLOAD_ROUNDS; round++) {
		if (epoll_pwait(-1, &event, 1, 0, NULL) >= 0 || errno != EBADF)
			return error__errno("epoll_pwait() did not refuse a bad descriptor");
	}
	return NULL;
}

static struct error *seek_in_null(bool through_stdio)
{
	__cleanup(fclosep) FILE *readable = fopen("/dev/null", "re");
	__cleanup(fclosep) FILE *writable = fopen("/dev/null", "r+e");

	if (!readable || !writable)
		return error__errno("cannot open /dev/null");
	for (int call = 0; call < 2 * WORKLOAD_ROUNDS; call++) {
		FILE *file = call % 2 ? writable : readable;
		int round = call / 2, whence = round / 2 % 2 ? SEEK_CUR : SEEK_SET;

		if ((through_stdio ? fseek(file, round, whence) :
				     lseek(fileno(file), round, whence)) < 0)
			return error__errno("cannot seek in /dev/null");
	}
	return NULL;
}

struct error *selftest__run_workload(const char *name)
{
	if (streq(name, "epoll"))
		return wait_on_nothing();
	if (streq(name, "seek") || streq(name, "fseek"))
		return seek_in_null(streq(name, "fseek"));
	return error__hint(error__new(EINVAL, "there is no workload '%s'", name),
			   "the workloads are epoll, seek and fseek");
}
