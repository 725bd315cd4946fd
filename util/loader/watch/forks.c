// SPDX-License-Identifier: GPL-2.0-only
#include "loader/watch/forks.h"

#include "kernel/small-btf.h"

#include "forks.skel.h"

struct error *fork_watch__start(int calls_fd, struct forks_bpf **watch)
{
	__cleanup(small_btf__close) struct small_btf btf;
	struct forks_bpf *skel = *watch = forks_bpf__open_opts(small_btf__open(&btf));

	if (!skel || bpf_map__reuse_fd(skel->maps.calls, calls_fd) < 0 ||
	    !small_btf__fill(&btf, skel->obj) || forks_bpf__load(skel) < 0 ||
	    forks_bpf__attach(skel) < 0)
		return error__errno("cannot follow calls into forked children");
	return NULL;
}

void fork_watch__delete(struct forks_bpf *watch)
{
	forks_bpf__destroy(watch);
}
