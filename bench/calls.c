// SPDX-License-Identifier: GPL-2.0-only
/* Calls hit() as often as its argument says, half of that in each of two threads. */
#include <pthread.h>
#include <stdlib.h>

/* Its first instruction is a push, as in most functions. */
__attribute__((noipa, optimize("O0"))) long hit(long n)
{
	return n;
}

static void *work(void *nr)
{
	for (long i = 0; i < (long)nr; i++)
		hit(i);
	return NULL;
}

int main(int argc __attribute__((unused)), char **argv)
{
	void *half = (void *)(argc > 1 ? atol(argv[1]) / 2 : 0);
	pthread_t other;

	pthread_create(&other, NULL, work, half);
	work(half);
	return pthread_join(other, NULL);
}
