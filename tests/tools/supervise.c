// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: supervise SECONDS [SIGNAL DELAY_US process|group] -- COMMAND...
 * Runs COMMAND in a session of its own, sends it the signal after the delay, and waits for it and
 * for all that it starts. Leaves its time in microseconds in ./elapsed and exits with its status;
 * or with 124 if it or a process of its own is still there after SECONDS.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"

#define EXIT_TIMED_OUT 124
#define STOPPED_US 20000

static u64 now_us(void)
{
	return clock__now_ns(CLOCK_MONOTONIC) / 1000;
}

static pid_t start(char **argv)
{
	/* The parent goes on only after the exec, when the session exists. */
	int ends[2];
	pid_t pid;
	char byte;

	if (pipe2(ends, O_CLOEXEC) < 0)
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid == 0) {
		for (int sig = 1; sig < NSIG; sig++)
			signal(sig, SIG_DFL);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		setsid();
		execvp(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	close(ends[1]);
	if (read(ends[0], &byte, 1) != 0)
		errx(1, "cannot start %s", argv[0]);
	return pid;
}

static void send_signal(pid_t to, int sig)
{
	kill(to, sig);
	if (sig == SIGSTOP || sig == SIGTSTP || sig == SIGTTIN || sig == SIGTTOU) {
		/* Not a wait: the stop is the fault, and any length will do. */
		usleep(STOPPED_US);
		kill(to, SIGCONT);
	}
}

/* The children of each become ours in turn. */
static void kill_children(void)
{
	do {
		__autofree char *text = file__read_setting(AT_FDCWD, "/proc/thread-self/children");
		STRLIST(pids);

		strlist__split(&pids, text ?: "", " ");
		array__for_each(pid, &pids) {
			__autofree char *path = xasprintf("/proc/%s/comm", *pid);
			__autofree char *name = file__read_setting(AT_FDCWD, path);

			warnx("%s is still there", name ?: *pid);
			kill((pid_t)strtol(*pid, NULL, 10), SIGKILL);
		}
	} while (wait(NULL) > 0);
}

static void interrupt(int sig __maybe_unused)
{
}

int main(int argc, char **argv)
{
	bool sends = argc > 6 && streq(argv[5], "--");
	int status, result = 0;
	u64 start_us;
	pid_t pid;

	if (!sends && (argc < 4 || !streq(argv[2], "--")))
		errx(1, "usage: supervise SECONDS [SIGNAL DELAY_US process|group] -- COMMAND...");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pid = start(argv + (sends ? 6 : 3));
	start_us = now_us();
	if (sends) {
		/* Not a wait: the moment of the signal is what the test varies. */
		usleep(strtoul(argv[3], NULL, 10));
		send_signal(streq(argv[4], "group") ? -pid : pid, (int)strtol(argv[2], NULL, 10));
	}
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	alarm(strtoul(argv[1], NULL, 10));
	for (pid_t ended; (ended = wait(&status)) > 0;) {
		__autoclose int fd = -1;

		if (ended != pid)
			continue;
		result = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		fd = open("elapsed", O_WRONLY | O_CREAT | O_TRUNC, 0666);
		dprintf(fd, "%llu\n", (unsigned long long)(now_us() - start_us));
	}
	if (errno == ECHILD)
		return result;
	kill_children();
	return EXIT_TIMED_OUT;
}
