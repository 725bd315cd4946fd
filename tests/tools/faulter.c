// SPDX-License-Identifier: GPL-2.0-only
/*
 * A workload with exact counts: each page that touch() writes to is one page fault there.
 * Its arguments are steps, taken in order:
 *
 *   touch=N, child=N, thread=N   N faults here, in a new child, or in a new thread
 *   spawn=N                      N threads, one after another, with one fault each
 *   mark=FILE, wait=FILE         create the file, or wait until it exists
 *   idle=FILE                    start a thread that waits for the file and then has 10 faults
 *   control=COMMAND              send it to the FIFO "ctl" and wait for the answer on "ack"
 *   parent=SIGNAL                send it to the parent
 *   exit=N
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/text.h"

#define PAGE ((size_t)getpagesize())
#define BATCH 256
#define IDLE_FAULTS 10
#define WAIT_LIMIT_S 120

static void check(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		_exit(99);
	}
}

static __attribute__((noinline)) void touch(volatile char *page)
{
	*page = 1;
}

static __attribute__((noinline)) void fault(long nr)
{
	char *pages = mmap(NULL, (size_t)BATCH * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(pages != MAP_FAILED, "mmap");
	madvise(pages, (size_t)BATCH * PAGE, MADV_NOHUGEPAGE);
	/* Fetching the function's own code must not be one of its faults. */
	(void)*(const volatile char *)touch;
	for (long i = 0; i < nr; i++) {
		touch(pages + i % BATCH * PAGE);
		if (i % BATCH == BATCH - 1)
			madvise(pages, (size_t)BATCH * PAGE, MADV_DONTNEED);
	}
	munmap(pages, (size_t)BATCH * PAGE);
}

static void wait_for(const char *path)
{
	alarm(WAIT_LIMIT_S);
	while (access(path, F_OK) < 0)
		usleep(2000);
}

static void *thread_main(void *nr)
{
	fault(*(long *)nr);
	return NULL;
}

static void *idle_main(void *path)
{
	wait_for(path);
	fault(IDLE_FAULTS);
	return NULL;
}

static void in_thread(long nr)
{
	pthread_t thread;

	check(pthread_create(&thread, NULL, thread_main, &nr) == 0, "pthread_create");
	pthread_join(thread, NULL);
}

static void in_child(long nr)
{
	pid_t pid = fork();

	if (pid == 0) {
		fault(nr);
		_exit(0);
	}
	check(pid > 0 && waitpid(pid, NULL, 0) == pid, "fork");
}

static void control(const char *command)
{
	__autoclose int ctl = open("ctl", O_WRONLY), ack = open("ack", O_RDONLY);
	char answer[sizeof("ack\n")];

	check(dprintf(ctl, "%s\n", command) > 0, "ctl");
	check(read(ack, answer, sizeof(answer)) == sizeof(answer) && streq(answer, "ack\n"), "ack");
}

int main(int argc, char **argv)
{
	__autoarray ARRAY(pthread_t) idlers = { 0 };

	for (int i = 1; i < argc; i++) {
		char *value = strchr(argv[i], '=');
		long number;

		check(value != NULL, argv[i]);
		*value++ = '\0';
		number = strtol(value, NULL, 10);
		if (streq(argv[i], "touch"))
			fault(number);
		else if (streq(argv[i], "child"))
			in_child(number);
		else if (streq(argv[i], "thread"))
			in_thread(number);
		else if (streq(argv[i], "spawn"))
			while (number--)
				in_thread(1);
		else if (streq(argv[i], "mark"))
			check(close(creat(value, 0644)) == 0, value);
		else if (streq(argv[i], "wait"))
			wait_for(value);
		else if (streq(argv[i], "idle"))
			check(pthread_create(array__push(&idlers), NULL, idle_main, value) == 0,
			      value);
		else if (streq(argv[i], "control"))
			control(value);
		else if (streq(argv[i], "parent"))
			check(kill(getppid(), (int)number) == 0, "kill");
		else if (streq(argv[i], "exit"))
			return (int)number;
		else
			check(false, argv[i]);
	}
	array__for_each(thread, &idlers)
		pthread_join(*thread, NULL);
	return 0;
}
