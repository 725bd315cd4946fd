// SPDX-License-Identifier: GPL-2.0-only
#include "loader/watch/nesting.h"

#include <bpf/libbpf.h>

#include "base/log.h"
#include "bpf_skel/nesting.h"
#include "kernel/multi-link.h"
#include "kernel/small-btf.h"

#include "nesting.skel.h"

struct nesting_bpf *nesting_watch__start(void)
{
	__cleanup(small_btf__close) struct small_btf btf;
	struct nesting_bpf *watch = nesting_bpf__open_opts(small_btf__open(&btf));

	if (watch &&
	    bpf_program__set_expected_attach_type(watch->progs.nesting_linked,
						  multi_link__attach_type(true)) == 0 &&
	    small_btf__fill(&btf, watch->obj) && nesting_bpf__load(watch) == 0 && watch->bss)
		return watch;
	error__warn(error__errno("returns nested more than %d deep would be missed unnoticed",
				 NESTING_LIMIT));
	nesting_bpf__destroy(watch);
	return NULL;
}

int nesting_watch__prog_fd(const struct nesting_bpf *watch, bool for_link)
{
	return bpf_program__fd(for_link ? watch->progs.nesting_linked : watch->progs.nesting);
}

void nesting_watch__finish(struct nesting_bpf *watch)
{
	if (watch && watch->bss->times_at_limit)
		pr_warning(
			"calls with return probes came up to the kernel's limit: the returns of any that were nested more than %d deep are missing",
			NESTING_LIMIT);
	nesting_bpf__destroy(watch);
}
