// SPDX-License-Identifier: GPL-2.0-only
/* A seed: as many kinds of symbol, type and location as fit in a few kilobytes. */
#include <sys/sdt.h>

enum kind {
	PLAIN,
	URGENT = -2
};

typedef struct request {
	long id, spare[3];
	unsigned int flags : 3;
	const char *name;
	union {
		enum kind kind;
		float weight;
	} u;
	void (*done)(struct request *r);
	struct request *next;
} request_t;

struct pair {
	int low;
	long high;
};

request_t first = { .next = &first };
static volatile long sink;
long outside(long n);

static inline __attribute__((always_inline)) int note(const request_t *r, int code)
{
	int twice = 2 * code;

	if (r->id)
		sink = twice;
	return twice + r->flags;
}

long handle(request_t *r, int n, struct pair p)
{
	long total = p.high;

	for (int i = 0; i < n; i++)
		total += note(r, i) + outside(total);
	DTRACE_PROBE2(shop, sold, total, r->id);
	return outside(note(&first, 5) + p.low);
}

struct pair make(long high)
{
	return (struct pair){ 1, high };
}

static void *choose(void)
{
	return sink ? (void *)make : (void *)handle;
}

void chosen(void) __attribute__((ifunc("choose")));
