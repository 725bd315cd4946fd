// SPDX-License-Identifier: GPL-2.0-only
#include "base/thread.h"

#include <errno.h>
#include <signal.h>

bool thread__start(pthread_t *thread, void *(*fn)(void *), void *arg)
{
	sigset_t all, before;
	int code;

	/* The thread inherits this mask. A fault whose signal is blocked ends the process. */
	sigfillset(&all);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	code = pthread_create(thread, NULL, fn, arg);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = code;
	return code == 0;
}
