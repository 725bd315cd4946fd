// SPDX-License-Identifier: GPL-2.0-only
#include "event/signals.h"

#include <signal.h>
#include <sys/signalfd.h>

static sigset_t original_mask;
static sighandler_t original_sigchld;
static sigset_t ending_set;
static bool caught, ending_was_read;

struct error *signals__catch(int *fd)
{
	static const int ending[] = { SIGINT,  SIGTERM, SIGQUIT, SIGUSR1,   SIGUSR2, SIGALRM,
				      SIGXCPU, SIGPROF, SIGIO,   SIGVTALRM, SIGPWR,  SIGSTKFLT };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		sigaddset(&set, ending[i]);
	for (int sig = SIGRTMIN; sig <= SIGRTMAX; sig++)
		sigaddset(&set, sig);
	/* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);

	/* SIGUSR2 may only ask for another output file. */
	ending_set = set;
	sigdelset(&ending_set, SIGCHLD);
	sigdelset(&ending_set, SIGUSR2);

	*fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (*fd < 0)
		return error__errno("cannot catch signals");
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, caught ? NULL : &original_mask);
	/* With SIGCHLD ignored, the command's exit status would be thrown away. */
	if (!caught)
		original_sigchld = signal(SIGCHLD, SIG_DFL);
	caught = true;
	return NULL;
}

int signals__next(int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	ending_was_read |= sigismember(&ending_set, (int)info.ssi_signo) == 1;
	return (int)info.ssi_signo;
}

bool signals__want_end(void)
{
	sigset_t pending = { 0 };

	sigpending(&pending);
	/* glibc 2.36's sigisemptyset() overlooks the real-time signals. */
	for (int sig = 1; sig < NSIG; sig++) {
		if (sigismember(&pending, sig) == 1 && sigismember(&ending_set, sig) == 1)
			return true;
	}
	return ending_was_read;
}

struct error *signals__check(void)
{
	return signals__want_end() ? error__new(ECANCELED, "a signal has ended the run") : NULL;
}

void signals__restore(void)
{
	if (!caught)
		return;
	caught = false;
	signal(SIGCHLD, original_sigchld);
	sigprocmask(SIG_SETMASK, &original_mask, NULL);
}
