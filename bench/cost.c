// SPDX-License-Identifier: GPL-2.0-only
/* usage: cost WHAT CALLS. Prints the nanoseconds of its own processor time that the calls took. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Each starts with the kind of instruction that it is named for. */
__asm__(".text\n"
	".type emulated, @function\n"
	"emulated: push %rbx; pop %rbx; ret\n"
	".size emulated, . - emulated\n"
	".type stepped, @function\n"
	"stepped: mov (%rdi), %rax; ret\n"
	".size stepped, . - stepped\n");

void emulated(const long *value);
void stepped(const long *value);

static void system_call(const long *value __attribute__((unused)))
{
	getppid();
}

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

int main(int argc, char **argv)
{
	void (*call)(const long *value);
	long calls, start;

	if (argc != 3)
		return 2;
	call = strcmp(argv[1], "emulated") == 0 ? emulated :
	       strcmp(argv[1], "stepped") == 0  ? stepped :
						  system_call;
	calls = strtol(argv[2], NULL, 10);
	start = cpu_ns();
	for (long i = 0; i < calls; i++)
		call(&i);
	printf("%ld\n", cpu_ns() - start);
	return 0;
}
