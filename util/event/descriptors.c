// SPDX-License-Identifier: GPL-2.0-only
#include "event/descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "base/file.h"

/*
 * For what a run opens after its events: the outputs, and the files that it reads. The number that
 * we advise has more room than the check demands, as two runs do not have quite the same files
 * open.
 */
#define NR_SPARE 32
#define NR_SPARE_ADVISED 64

struct error *descriptors__check(size_t nr_threads, size_t per_thread)
{
	size_t needed = nr_threads * per_thread;
	struct rlimit limit;
	STRLIST(open_now);

	/* A run that needs few descriptors is not refused for lack of the spare ones. */
	if (needed < NR_SPARE || getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return NULL;
	file__list_dir(AT_FDCWD, "/proc/self/fd", &open_now);
	needed += open_now.nr;
	if (needed + NR_SPARE <= limit.rlim_cur)
		return NULL;
	return error__hint(
		error__new(
			EMFILE,
			"the run needs %zu descriptors, %zu for each of the target's %zu threads, but the limit is %llu",
			needed + NR_SPARE_ADVISED, per_thread, nr_threads,
			(unsigned long long)limit.rlim_cur),
		"raise 'ulimit -n', or name the target's cgroup with -G, which needs none for threads");
}
