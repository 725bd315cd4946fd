// SPDX-License-Identifier: GPL-2.0-only
#include "profile/off-cpu.h"

#include <bpf/bpf.h>

#include "kernel/map-access.h"

DEFINE_ARRAY(blocked_list, struct blocked_thread);

static struct error *list_blocked(int blocked_fd, struct blocked_list *threads)
{
	__autofree u32 *tids = xcalloc(MAX_BLOCKED_THREADS, sizeof(*tids));
	u32 nr = MAX_BLOCKED_THREADS;
	MAP_ACCESS(access);
	u64 position;

	threads->v = xcalloc(nr, sizeof(*threads->v));
	map_access__prepare(&access);
	if (bpf_map_lookup_batch(blocked_fd, NULL, &position, tids, threads->v, &nr, NULL) &&
	    errno != ENOENT)
		return error__errno("cannot list the threads that are blocked");
	threads->nr = nr;
	return NULL;
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(&((const struct blocked_thread *)a)->key,
		      &((const struct blocked_thread *)b)->key, sizeof(struct stack_key));
}

struct error *off_cpu__count_blocked(int blocked_fd, struct known_stacks *stacks, u32 epoch,
				     u64 now_ns)
{
	__autoarray struct blocked_list blocked = { 0 };
	u64 waited_ns = 0;

	TRY(list_blocked(blocked_fd, &blocked));
	array__sort(&blocked, compare_keys);
	array__for_each(thread, &blocked) {
		waited_ns += now_ns - min((u64)thread->since_ns, now_ns);
		if (thread + 1 < blocked.v + blocked.nr && !compare_keys(thread, thread + 1))
			continue;
		/*
		 * The key must last two more epochs. The thread may wake just after the next one
		 * has ended, and before this list is read again; its wait is then counted in the
		 * second.
		 */
		known_stacks__count_early(stacks, &thread->key, waited_ns, epoch + 2);
		waited_ns = 0;
	}
	return NULL;
}
