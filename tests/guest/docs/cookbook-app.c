// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: app JOB [nonstop]
 * What the recipes of the kernel cookbook watch. It stops itself before and after its job, so that
 * the kernel's counters can be read while they stand still.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char buffer[1 << 16];
static int zero, there[2], back[2];

static long must(long result)
{
	if (result < 0) {
		perror("app");
		exit(1);
	}
	return result;
}

static long cpu_ms(void)
{
	return clock() / (CLOCKS_PER_SEC / 1000);
}

static void read_zeros(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;) {
		for (int i = 0; i < 20; i++)
			must(read(zero, buffer, sizeof(buffer)));
	}
}

static void use_files(void)
{
	char names[][16] = { "/etc/passwd", "/etc/absent", "/etc/passwd/x", "/dev/zero" };
	int fd = -1;

	for (int i = 0; i < 4; i++)
		fd = open(names[i], O_RDONLY);
	for (int size = 100; size < 1000; size += 25)
		must(read(fd, buffer, size));
}

/* Prints the number of each child. The last one is killed. */
static void start_programs(void)
{
	char *const commands[][4] = { { "/bin/true", "a b", "" }, { "/absent" }, { "/bin/true" } };

	for (int i = 0; i < 4; i++) {
		pid_t child = must(fork());

		if (!child)
			_exit(i < 3 ? execv(commands[i][0], commands[i]) : pause());
		dprintf(1, "%d\n", child);
		if (i == 3)
			kill(child, SIGKILL);
		wait(NULL);
	}
}

/* The partner is on the same CPU, and has its own name when this returns. */
static void start_partner(void)
{
	cpu_set_t cpus = { 0 };

	zero = must(open("/dev/zero", O_RDONLY));
	CPU_SET(sched_getcpu(), &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	must(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }));
	must(pipe(there));
	must(pipe(back));
	if (!must(fork())) {
		prctl(PR_SET_NAME, "partner");
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		must(write(back[1], buffer, 1));
		for (int i = 0; i < 200; i++)
			must(write(back[1], buffer, must(read(there[0], buffer, 1))));
		read_zeros(250);
		_exit(0);
	}
	must(read(back[0], buffer, 1));
}

/* It waits for the partner, first on a pipe and then by being preempted. */
static void share_a_cpu(void)
{
	for (int i = 0; i < 200; i++)
		must(read(back[0], buffer, must(write(there[1], buffer, 1))));
	read_zeros(500);
}

/* Prints both ports. The client sends SIZE bytes and gets 10, and closes first. */
static void talk(struct sockaddr *address, socklen_t length, const in_port_t *port, int size)
{
	int listener = must(socket(address->sa_family, SOCK_STREAM, 0)), server;
	int client = must(socket(address->sa_family, SOCK_STREAM, 0));

	must(bind(listener, address, length));
	must(listen(listener, 1));
	must(getsockname(listener, address, &length));
	dprintf(1, "%d ", ntohs(*port));
	must(connect(client, address, length));
	server = must(accept(listener, address, &length));
	dprintf(1, "%d\n", ntohs(*port));
	must(write(client, buffer, size));
	must(recv(server, buffer, size, MSG_WAITALL));
	must(write(server, buffer, 10));
	must(recv(client, buffer, 10, MSG_WAITALL));
	close(client);
	must(read(server, buffer, 1));
	close(server);
}

static void use_tcp(void)
{
	struct sockaddr_in in = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_in6 in6 = { AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };

	talk((struct sockaddr *)&in, sizeof(in), &in.sin_port, 300);
	talk((struct sockaddr *)&in6, sizeof(in6), &in6.sin6_port, 600);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} jobs[] = {
		{ "files", use_files },
		{ "programs", start_programs },
		{ "cpu", share_a_cpu },
		{ "tcp", use_tcp },
	};
	int stop = argc > 2 ? 0 : SIGSTOP;
	pid_t self = getpid();

	if (strcmp(argv[1], "cpu") == 0)
		start_partner();
	kill(self, stop);
	for (size_t i = 0; i < sizeof(jobs) / sizeof(*jobs); i++) {
		if (strcmp(argv[1], jobs[i].name) == 0)
			jobs[i].run();
	}
	kill(self, stop);
	return 0;
}
