// SPDX-License-Identifier: GPL-2.0-only
/*
 * A seed of what program.c lacks, to be linked with a copy built with -DOTHER_UNIT: a type that
 * only that one defines, a pointer to a value that is in no memory, and a marker that names a
 * symbol.
 */
#include <sys/sdt.h>

struct request;
long outside(long n);

#ifdef OTHER_UNIT
struct request {
	long id, spare[3];
	unsigned int flags;
	struct request *next;
	const char *name;
	struct {
		int kind;
	} u;
} first;
#else
__attribute__((visibility("hidden"))) long sold;

static inline __attribute__((always_inline)) long note(const long *code)
{
	return outside(*code) + 1;
}

long handle(struct request *r, int n, double weight)
{
	char text[n];
	long total = n;

	/* clang-format off */
	__asm__ volatile(STAP_PROBE_ASM(shop, sold, -8@sold(%%rip) 4@$7)::);
	/* clang-format on */
	if (!r)
		return note(&total);
	return outside((long)text) + (long)weight + note(&total) + sold;
}
#endif
