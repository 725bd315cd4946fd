// SPDX-License-Identifier: GPL-2.0-only
/* Passes a plain variable where a map belongs. This compiles, and must not load. */
#include <bpf.h>

int no_map;

SEC("exec=libc;func=epoll_pwait")
int look_up(void *ctx)
{
	int key = 0;

	return !!bpf_map_lookup_elem(&no_map, &key);
}

license(GPL);
