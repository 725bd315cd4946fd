// SPDX-License-Identifier: GPL-2.0-only
/* Keeps every other call, starting with the first. */
#include <bpf.h>

#ifdef IN_LIBC
#define SECTION "exec=libc;func=epoll_pwait"
#else
#define SECTION "func=do_epoll_wait"
#endif

bpf_map(flip_table, ARRAY, int, int, 1);

SEC(SECTION)
int flip(void *ctx)
{
	int first = 0;
	int *state = bpf_map_lookup_elem(&flip_table, &first);

	if (!state)
		return 0;
	*state ^= 1;
	return *state;
}

license(GPL);
