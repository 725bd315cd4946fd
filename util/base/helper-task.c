// SPDX-License-Identifier: GPL-2.0-only
#include "base/helper-task.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_BYTES (8 << 20)

enum helper_result helper_task__run(int (*work)(void *arg), void *arg)
{
	char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	sigset_t all, before;
	int status = 0;
	pid_t child;

	if (stack == MAP_FAILED)
		return HELPER_NOT_STARTED;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	child = clone(work, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_FS,
		      arg);
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, __WCLONE));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	munmap(stack, STACK_BYTES);
	if (child < 0)
		return HELPER_NOT_STARTED;
	return WIFSIGNALED(status) ? HELPER_KILLED : HELPER_ENDED;
}
