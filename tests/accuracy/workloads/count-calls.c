// SPDX-License-Identifier: GPL-2.0-only
/*
 * The judge of projects.py. It is linked into a build made with -O0 -finstrument-functions, and
 * writes each function's address and number of calls to ./calls when the program ends.
 */
#include <stdio.h>

#define NR_SLOTS 65521

static struct {
	void *function;
	unsigned long calls;
} slots[NR_SLOTS];

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
	unsigned long at = (unsigned long)function % NR_SLOTS;

	while (slots[at].function && slots[at].function != function)
		at = (at + 1) % NR_SLOTS;
	slots[at].function = function;
	slots[at].calls++;
}

void __cyg_profile_func_exit(void *function, void *caller)
{
}

static __attribute__((destructor)) void write_calls(void)
{
	FILE *file = fopen("calls", "w");

	if (!file)
		return;
	for (int i = 0; i < NR_SLOTS; i++) {
		if (slots[i].calls)
			fprintf(file, "%p %lu\n", slots[i].function, slots[i].calls);
	}
	fclose(file);
}
