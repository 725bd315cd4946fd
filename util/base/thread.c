// SPDX-License-Identifier: GPL-2.0-only
#include "base/thread.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

#define HELPER_STACK_BYTES (8 << 20)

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

enum helper_result thread__run_apart(int (*work)(void *arg), void *arg)
{
	char *stack = mmap(NULL, HELPER_STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	sigset_t all, before;
	int status = 0;
	pid_t child;

	if (stack == MAP_FAILED)
		return HELPER_NOT_STARTED;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	child = clone(work, stack + HELPER_STACK_BYTES,
		      CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_FS, arg);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, __WCLONE));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	munmap(stack, HELPER_STACK_BYTES);
	if (child < 0)
		return HELPER_NOT_STARTED;
	return WIFSIGNALED(status) ? HELPER_KILLED : HELPER_ENDED;
}
