// SPDX-License-Identifier: GPL-2.0-only
#include "base/thread.h"

#include <errno.h>
#include <signal.h>

#include "base/error.h"

struct thread_start {
	void *(*fn)(void *arg);
	void *arg;
	struct error_slot *slot;
};

static void *begin(void *arg)
{
	struct thread_start start = *(struct thread_start *)arg;

	free(arg);
	error_slot__adopt(start.slot);
	return start.fn(start.arg);
}

bool thread__start(pthread_t *thread, void *(*fn)(void *), void *arg)
{
	struct thread_start *start = xzalloc(sizeof(*start));
	sigset_t all, before;
	int code;

	*start = (struct thread_start){ fn, arg, error_slot__current() };
	/* The thread inherits this mask. A fault whose signal is blocked ends the process. */
	sigfillset(&all);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(thread, NULL, begin, start);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (code)
		free(start);
	errno = code;
	return code == 0;
}
