// SPDX-License-Identifier: GPL-2.0-only
/*
 * The target of the tests of faults. Its arguments are steps, taken in order:
 *
 *   calls=N    makes calls 0 to N-1, and prints "done" if each gave the right result. A call goes
 *              through hit(), the marker victim:mark, a page fault in touch() and an lseek()
 *   pause=US   sleeps so long after each later call
 *   storm=N    four threads each start N threads and N children, which make ten calls each
 *   churn      the server starts idle threads and children until it is asked again
 *   intact     prints "intact" if its code and its semaphore are as in the file
 *   cpu=N      moves to that CPU
 *   run=TEXT   gives TEXT to the shell
 *   parent=N   sends its parent that signal
 *   exit=N
 *   serve      takes steps from ./socket, in the second thread of a child
 *   ask        has the server take the steps that follow, and prints its output
 *   exec       the server starts again, by an exec, and then has one thread
 */
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#include "base/file.h"

#define STORM_THREADS 4
#define STORM_CALLS 10
#define PAGE ((size_t)getpagesize())

static const struct sockaddr_un address = { AF_UNIX, "socket" };
static int out_fd = STDOUT_FILENO, null_fd;
static long pause_us;

volatile unsigned short victim_mark_semaphore __attribute__((section(".probes")));

long hit(long n);
void touch(volatile char *page);

__attribute__((noinline)) long hit(long n)
{
	__asm__ volatile("" : "+r"(n));
	return 3 * n;
}

__attribute__((noinline)) void touch(volatile char *page)
{
	*page = 1;
}

static void call(long nr)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* Another thread's fork would make a write fault twice. */
	madvise(page, PAGE, MADV_DONTFORK);
	for (long n = 0; n < nr; n++) {
		if (hit(n) != 3 * n)
			errx(1, "call %ld gave a wrong result", n);
		if (victim_mark_semaphore)
			STAP_PROBE1(victim, mark, n);
		touch(page);
		madvise(page, PAGE, MADV_DONTNEED);
		lseek(null_fd, n, SEEK_SET);
		if (pause_us)
			/* Not a wait: the calls are spread out for signals to fall between. */
			usleep(pause_us);
	}
	munmap(page, PAGE);
}

static pthread_t start_thread(void *(*fn)(void *), void *arg)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, fn, arg))
		errx(1, "cannot start a thread");
	return thread;
}

static void *call_some(void *arg)
{
	call(STORM_CALLS);
	return arg;
}

static void *breed(void *nr)
{
	for (long i = 0; i < *(long *)nr; i++) {
		pthread_t thread = start_thread(call_some, NULL);
		pid_t child = fork();
		int status;

		if (!child)
			_exit(call_some(NULL) != NULL);
		if (waitpid(child, &status, 0) != child || status)
			errx(1, "a child has failed");
		pthread_join(thread, NULL);
	}
	return NULL;
}

static void storm(long nr)
{
	pthread_t threads[STORM_THREADS];

	for (size_t i = 0; i < STORM_THREADS; i++)
		threads[i] = start_thread(breed, &nr);
	for (size_t i = 0; i < STORM_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *idle(void *arg)
{
	return arg;
}

static void churn(void)
{
	struct pollfd asked = { STDIN_FILENO, POLLIN, 0 };

	closep(&out_fd);
	while (!poll(&asked, 1, 0)) {
		pthread_t thread = start_thread(idle, NULL);

		if (!fork())
			_exit(0);
		wait(NULL);
		pthread_join(thread, NULL);
	}
}

/* The first object is the program. */
static int compare_code(struct dl_phdr_info *info, size_t size __maybe_unused, void *intact)
{
	__autoclose int fd = open("/proc/thread-self/exe", O_RDONLY);

	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *part = &info->dlpi_phdr[i];
		__autofree char *code = NULL;

		if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
			continue;
		code = xzalloc(part->p_filesz);
		*(bool *)intact =
			pread(fd, code, part->p_filesz, (off_t)part->p_offset) > 0 &&
			!memcmp(code, (void *)(info->dlpi_addr + part->p_vaddr), part->p_filesz);
	}
	return 1;
}

static const char *state(void)
{
	bool intact = false;

	dl_iterate_phdr(compare_code, &intact);
	return !intact ? "breakpoints" : victim_mark_semaphore ? "semaphore" : "intact";
}

static void move_to(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) < 0)
		err(1, "CPU %ld", cpu);
}

static void take_step(const char *step)
{
	const char *value = strchrnul(step, '=');
	long number = *value ? strtol(value + 1, NULL, 10) : 0;

	if (text__after(step, "calls=") || text__after(step, "storm=")) {
		(*step == 'c' ? call : storm)(number);
		dprintf(out_fd, "done\n");
	} else if (text__after(step, "pause=")) {
		pause_us = number;
	} else if (streq(step, "churn")) {
		churn();
	} else if (streq(step, "intact")) {
		dprintf(out_fd, "%s\n", state());
	} else if (text__after(step, "cpu=")) {
		move_to(number);
	} else if (text__after(step, "run=")) {
		/* NOLINTNEXTLINE(cert-env33-c) */
		if (system(value + 1))
			errx(1, "'%s' has failed", value + 1);
	} else if (text__after(step, "parent=")) {
		kill(getppid(), (int)number);
	} else if (text__after(step, "exit=")) {
		_exit((int)number);
	} else if (streq(step, "exec")) {
		execl("./victim", "victim", "serve-again", NULL);
		err(1, "exec");
	} else {
		errx(1, "there is no step '%s'", step);
	}
}

/* The socket is standard input, so that it outlasts an exec. */
static void *answer(void *arg)
{
	while ((out_fd = accept4(STDIN_FILENO, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		STRLIST(steps);
		STRBUF(text);

		error__delete(file__read_fd(out_fd, "socket", PAGE, &text));
		strlist__split(&steps, strbuf__str(&text), "\n");
		pause_us = 0;
		array__for_each(step, &steps)
			take_step(*step);
		closep(&out_fd);
	}
	return arg;
}

static int serve_here(bool in_thread)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGPIPE, SIG_IGN);
	return in_thread ? pthread_join(start_thread(answer, NULL), NULL) : answer(NULL) != NULL;
}

static int serve(void)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	unlink(address.sun_path);
	if (bind(fd, (const void *)&address, sizeof(address)) < 0 || listen(fd, 8) < 0)
		err(1, "socket");
	dup2(fd, STDIN_FILENO);
	close(fd);
	if (!fork())
		return serve_here(true);
	close(STDIN_FILENO);
	return wait(NULL) < 0;
}

static int ask(char **steps)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	STRBUF(text);

	if (connect(fd, (const void *)&address, sizeof(address)) < 0)
		err(1, "socket");
	for (; *steps; steps++)
		strbuf__add_item(&text, "\n", *steps);
	if (!file__write_all(fd, text.data, text.len) || shutdown(fd, SHUT_WR) < 0)
		err(1, "socket");
	strbuf__truncate(&text, 0);
	error__delete(file__read_fd(fd, "socket", PAGE, &text));
	return !file__write_all(STDOUT_FILENO, text.data, text.len);
}

int main(int argc, char **argv)
{
	null_fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	for (int i = 1; i < argc; i++) {
		if (streq(argv[i], "serve"))
			return serve();
		if (streq(argv[i], "serve-again"))
			return serve_here(false);
		if (streq(argv[i], "ask"))
			return ask(argv + i + 1);
		take_step(argv[i]);
	}
	return 0;
}
