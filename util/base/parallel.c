// SPDX-License-Identifier: GPL-2.0-only
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/thread.h"

#define BYTES_PER_THREAD (512 << 10)

struct pool {
	void (*run)(void *ctx, unsigned int thread, size_t job);
	void *ctx;
	size_t nr_jobs;
	atomic_size_t next_job;
	atomic_uint next_thread;
};

unsigned int parallel__nr_threads(size_t bytes)
{
	size_t nr = min(bytes / BYTES_PER_THREAD + 1, (size_t)PARALLEL_MAX_THREADS);
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return nr;
	return min(nr, (size_t)CPU_COUNT(&cpus));
}

static void *work(void *arg)
{
	struct pool *pool = arg;
	unsigned int thread = atomic_fetch_add(&pool->next_thread, 1);
	size_t job;

	while ((job = atomic_fetch_add(&pool->next_job, 1)) < pool->nr_jobs)
		pool->run(pool->ctx, thread, job);
	return NULL;
}

void parallel__run(unsigned int nr_threads, size_t nr_jobs,
		   void (*run)(void *ctx, unsigned int thread, size_t job), void *ctx)
{
	struct pool pool = { .run = run, .ctx = ctx, .nr_jobs = nr_jobs };
	pthread_t threads[PARALLEL_MAX_THREADS];
	unsigned int started = 0;

	/* The caller works too, so threads that cannot be started only cost time. */
	while (started + 1 < min(nr_threads, nr_jobs) &&
	       thread__start(&threads[started], work, &pool))
		started++;
	work(&pool);
	while (started)
		pthread_join(threads[--started], NULL);
}
