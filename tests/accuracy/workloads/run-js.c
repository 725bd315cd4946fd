// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a script with Duktape. Its hashes and random numbers are seeded with the address of its heap
 * and with the time, so both are fixed.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "duktape.h"

#define HEAP_ADDR 0x200000000
#define HEAP_SIZE (1 << 25)

static size_t *heap, used;

int gettimeofday(struct timeval *now, void *zone)
{
	*now = (struct timeval){ 0 };
	return 0;
}

static void *resize(void *unused, void *old, size_t size)
{
	size_t *new = &heap[used + 2], old_size = old ? ((size_t *)old)[-1] : 0;

	used += 2 + (size + 15) / 16 * 2;
	new[-1] = size;
	return old ? memcpy(new, old, size < old_size ? size : old_size) : new;
}

static void *allocate(void *unused, size_t size)
{
	return resize(NULL, NULL, size);
}

static void release(void *unused, void *old)
{
}

int main(int argc, char **argv)
{
	static char script[1 << 16];
	FILE *file = fopen(argv[1], "r");
	duk_context *context;

	if (!file || !fread(script, 1, sizeof(script) - 1, file))
		return 1;
	fclose(file);
	heap = mmap((void *)HEAP_ADDR, HEAP_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	context = duk_create_heap(allocate, resize, release, NULL, NULL);
	duk_eval_string(context, script);
	duk_destroy_heap(context);
	return 0;
}
