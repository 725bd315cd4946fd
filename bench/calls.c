// SPDX-License-Identifier: GPL-2.0-only
/* Calls hit() as often as its argument says, half of that in each of two threads. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile long sink;

long hit(long n);

#if defined(BRANCH)
/* It starts with a test, which the kernel single-steps, and then a branch. */
__attribute__((noipa)) long hit(long n)
{
	if (n < 0)
		sink = n;
	return n;
}
#elif defined(LEAF)
/* It has no instruction that the kernel emulates. */
__attribute__((noipa)) long hit(long n)
{
	return n;
}
#elif defined(REQUEST)
/* A request starts in one function and ends in another. Each begins with a push. */
struct request {
	long id, size;
};

static __attribute__((noipa, optimize("O0"))) void begin(struct request *r)
{
	(void)r;
}

static __attribute__((noipa, optimize("O0"))) void finish(struct request *r)
{
	(void)r;
}

long hit(long n)
{
	struct request r = { n, n % 5000 };

	begin(&r);
	finish(&r);
	return n;
}
#else
/* Its first instruction is a push. */
__attribute__((noipa, optimize("O0"))) long hit(long n)
{
	return n;
}
#endif

static void *work(void *nr)
{
	for (long i = 0; i < (long)nr; i++)
		hit(i);
	return NULL;
}

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
	long half = argc > 1 ? atol(argv[1]) / 2 : 1;
	double start = now_us();
	pthread_t other;

	pthread_create(&other, NULL, work, (void *)half);
	work((void *)half);
	pthread_join(other, NULL);
	printf("microseconds a call: %.4f\n", (now_us() - start) / (double)half);
	return (int)sink;
}
