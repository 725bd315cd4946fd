// SPDX-License-Identifier: GPL-2.0-only
/* usage: act ACTION TIMES. Does what a tool should see, a known number of times, and little else.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MUST(call) must(call, #call)

static int must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return (int)result;
}

__attribute__((noipa)) static const char *work(const char *text)
{
	return text;
}

/* bashreadline looks only at tasks of that name. */
static void call(void)
{
	MUST(prctl(PR_SET_NAME, "bash"));
	DTRACE_PROBE(act, begin);
	work("text");
	DTRACE_PROBE(act, end);
}

/* Keeps one block of two. */
static void allocate(void)
{
	static void *kept;

	free((void *)work(malloc(1000)));
	kept = malloc(1234);
	work(kept);
}

static void file(void)
{
	int fd = MUST(open("/mnt/file", O_RDWR | O_CREAT, 0600));
	struct stat status;

	MUST(write(fd, "0123456789", 10));
	MUST(fsync(fd));
	close(fd);
	MUST(stat("/mnt/file", &status));
	MUST(unlink("/mnt/file"));
}

static void disk(void)
{
	static char block[4096] __attribute__((aligned(4096)));
	int fd = MUST(open("/dev/loop0", O_WRONLY | O_DIRECT));

	MUST(write(fd, block, sizeof(block)));
	close(fd);
}

static void tcp(void)
{
	struct sockaddr_in in = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = MUST(socket(AF_INET, SOCK_STREAM, 0));
	int client = MUST(socket(AF_INET, SOCK_STREAM, 0)), server;
	struct sockaddr *address = (struct sockaddr *)&in;
	socklen_t len = sizeof(in);
	char text[10];

	MUST(bind(listener, address, len));
	MUST(listen(listener, 1));
	MUST(getsockname(listener, address, &len));
	MUST(connect(client, address, len));
	server = MUST(accept(listener, NULL, NULL));
	MUST(write(client, "0123456789", sizeof(text)));
	MUST(read(server, text, sizeof(text)));
	close(client);
	close(server);
	close(listener);
}

static void child(void)
{
	if (!MUST(fork()))
		MUST(execl("./act", "act", "call", "0", NULL));
	MUST(wait(NULL));
}

static void mounts(void)
{
	MUST(mount("none", "/mnt", "tmpfs", 0, NULL));
	MUST(umount("/mnt"));
}

static void signals(void)
{
	MUST(kill(getpid(), 0));
}

static void privilege(void)
{
	MUST(sethostname("guest", 5));
}

static void *wake(void *word)
{
	while (!MUST(syscall(SYS_futex, word, FUTEX_WAKE, 1)))
		sched_yield();
	return NULL;
}

/* pthread_join() waits with another operation, FUTEX_WAIT_BITSET. */
static void futex(void)
{
	pthread_t thread;
	int word = 0;

	pthread_create(&thread, NULL, wake, &word);
	MUST(syscall(SYS_futex, &word, FUTEX_WAIT, 0, NULL));
	pthread_join(thread, NULL);
}

static const struct {
	const char *name;
	void (*run)(void);
} actions[] = {
	{ "call", call },     { "allocate", allocate }, { "file", file },
	{ "disk", disk },     { "tcp", tcp },           { "child", child },
	{ "mounts", mounts }, { "signals", signals },   { "privilege", privilege },
	{ "futex", futex },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < sizeof(actions) / sizeof(*actions); i++) {
		if (strcmp(argv[1], actions[i].name) != 0)
			continue;
		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			actions[i].run();
		return 0;
	}
	errx(2, "usage: act ACTION TIMES");
}
